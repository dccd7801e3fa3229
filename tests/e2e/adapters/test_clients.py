"""Clients and models whose API their source cannot show."""

from scenarios import scenario_test

SCENARIOS = {
    "boto_calls": """
        import boto3
        def store(key: str):
            s3 = boto3.client("s3")
            s3.put_object(Bucket="b", Key=key, Body="text", Metadata={"a": "b"})
            s3.copy_object(Bucket="b", Key=key, CopySource={"Bucket": "a", "Key": key})
            s3.upload_file("f", "b", key, ExtraArgs={})
            s3.generate_presigned_url("get_object", ExpiresIn=5)
            s3.list_objects_v2(Bucket="b")
            s3.upload_object(Bucket="b")  # invented-attribute
            s3.get_object(Bucket="b")  # bad-call
            s3.get_object("b", key)  # bad-call
            s3.put_object(Bucket="b", Key=key, Body={"a": 1})  # wrong-argument-type
            s3.delete_objects(Bucket="b", Delete={"Objects": [{"Key": key, "Name": key}]})  # bad-call
            s3.exceptions.NoSuchKey, s3.exceptions.ClientError
            s3.exceptions.KeyNotFound  # invented-attribute
            sqs = boto3.Session().client("sqs")
            sqs.send_message(QueueUrl="u", MessageBody="m", DelaySeconds="5")  # wrong-argument-type
            boto3.client("ec2").run_instances(MinCount=1, MaxCount=1)
        ---
        with patch("boto3.client"), patch("boto3.Session"):
            app.store("k")
    """,
    "boto_replies": """
        import boto3
        def read():
            s3 = boto3.client("s3")
            reply = s3.get_object(Bucket="b", Key="k")
            reply["ResponseMetadata"], reply["ContentLength"]
            reply["Size"]  # invented-key
            reply["Body"].decode()  # wrong-value-type
            reply["LastModified"].split("T")  # wrong-value-type
            for page in s3.get_paginator("list_objects_v2").paginate(Bucket="b", PaginationConfig={}):
                for entry in page.get("Contents", []):
                    entry["Key"]
                    entry["Name"]  # invented-key
            s3.get_paginator("list_objects_v2").paginate(Bucket="b", Folder="f")  # bad-call
        ---
        with patch("boto3.client") as client:
            s3 = client.return_value
            s3.get_object.return_value = dict(
                ResponseMetadata={}, ContentLength=1, Size=1, Body=b"body", LastModified="2024T"
            )
            s3.get_paginator.return_value.paginate.return_value = [{"Contents": [{"Key": "k", "Name": "n"}]}]
            app.read()
    """,
    "what_botocore_adds_to_its_models": """
        import boto3
        def call():
            boto3.client("neptune").create_db_cluster(DBClusterIdentifier="c", Engine="e", SourceRegion="r")
            boto3.client("glacier").list_vaults()
            logs = boto3.client("logs")
            logs.create_export_task(logGroupName="g", fromTime=0, to=1, destination="d")
            logs.describe_log_groups(fromTime=0)  # bad-call
            reply = boto3.client("s3").get_object(Bucket="b", Key="k")
            reply["Expires"].year, reply["ExpiresString"]
            boto3.client("s3").put_object(Bucket=1, Key="k")  # wrong-argument-type
            role = boto3.client("iam").get_role(RoleName="r")["Role"]
            role["AssumeRolePolicyDocument"].items()  # unverified
            role["Arn"].items()  # invented-attribute
        ---
        with patch("boto3.client"):
            app.call()
    """,
    "boto_resources": """
        import boto3
        from boto3.dynamodb.conditions import Key
        def use():
            table = boto3.resource("dynamodb").Table("t")
            table.put_item(Item={"id": 1}), table.batch_writer(), table.item_count
            table.query(KeyConditionExpression=Key("id").eq(1))["Items"]
            table.get_item(Key={"id": 1})["Items"]  # invented-key
            table.get_item(Id=1)  # bad-call
            table.insert({})  # invented-attribute
            bucket = boto3.resource("s3").Bucket(name="b")
            bucket.upload_file("f", "k"), bucket.Object("k").get()["Body"].read(), bucket.objects.all().delete
            bucket.meta.client.head_bucket(Bucket="b")
            bucket.objects.filter(Folder="f")  # bad-call
            bucket.Object("b", "k")  # bad-call
            for entry in bucket.objects.filter(Prefix="p").limit(1):
                entry.key, entry.last_modified.year
                entry.name  # invented-attribute
        ---
        with patch("boto3.resource") as resource:
            resource.return_value.Bucket().objects.filter().limit.return_value = [Mock()]
            app.use()
    """,
    "redis_takes_one_key_for_a_list": """
        import redis
        def pop(client: redis.Redis):
            client.blpop("jobs"), client.sunionstore("to", "a", "b")
            client.sinter(names="a")  # bad-call
        ---
        app.pop(Mock())
    """,
    "aiobotocore_client": """
        from aiobotocore.session import get_session
        async def receive():
            async with get_session().create_client("sqs") as sqs:
                reply = await sqs.receive_message(QueueUrl="u")
                reply["Messages"]
                reply["Items"]  # invented-key
                sqs.purge_queue(QueueUrl="u")  # async-mismatch
        ---
        with patch("APP.get_session") as session:
            sqs = Mock(receive_message=AsyncMock(return_value={"Messages": [], "Items": []}))
            session.return_value.create_client.return_value.__aenter__.return_value = sqs
            asyncio.run(app.receive())
    """,
    "redis_decoding": """
        import redis
        def names(anywhere: redis.Redis):
            redis.Redis().get("k").upper() == "A"  # wrong-value-type
            redis.Redis(decode_responses=True).get("k").upper() == "A"
            anywhere.get("k").upper() == "A"
            for key in redis.from_url("redis://h").keys():
                key.startswith("a")  # wrong-value-type
            redis.Redis(decode_responses=True).hget("k", "f").decode()  # wrong-value-type
        ---
        client = Mock(**{"get.return_value": "a", "keys.return_value": ["key"], "hget.return_value": b"v"})
        with patch("redis.Redis", return_value=client), patch("redis.from_url", return_value=client):
            app.names(client)
    """,
    "redis_sync_and_async": """
        import redis, redis.asyncio
        async def both(sync: redis.Redis, other: redis.asyncio.Redis):
            await other.get("k")
            await sync.get("k")  # async-mismatch
        async def forgotten(other: redis.asyncio.Redis):
            other.delete("k")  # async-mismatch
            other.pipeline().delete("k")
        ---
        asyncio.run(app.both(AsyncMock(), AsyncMock()))
        asyncio.run(app.forgotten(Mock()))
    """,
    "sqlite_rows": """
        import sqlite3
        def name():
            row = sqlite3.connect("d").execute("select 1").fetchone()
            return row["name"]  # wrong-value-type
        ---
        with patch("sqlite3.connect") as connect:
            connect.return_value.execute.return_value.fetchone.return_value = {"name": "n"}
            app.name()
    """,
    "pydantic_models": """
        import pydantic
        class Strict(pydantic.BaseModel, frozen=True):
            name: str
        class Open(pydantic.BaseModel):
            model_config = {"extra": "allow"}
        def use(strict: Strict, loose: Open):
            strict.model_dump(), strict.name
            strict.to_dict()  # invented-attribute
            strict.name = "n"  # invented-setter
            strict["name"]  # invented-protocol
            loose.anything  # unverified
        ---
        app.use(MagicMock(), Mock())
    """,
    "pydantic_stores_what_validation_makes": """
        import enum, json
        from typing import Annotated
        import pydantic
        class Size(enum.Enum):
            SMALL = "s"
        class Plain(pydantic.BaseModel):
            size: Size
            tags: Annotated[str, pydantic.AfterValidator(json.loads)]
            # A validator would say what is kept, and so would an alias.
            name: str
        class Valued(Plain, use_enum_values=True):
            sizes: list[Size]
        def use(plain: Plain, valued: Valued):
            valued.size.upper()  # unverified
            valued.sizes[0].upper()  # unverified
            plain.tags.append("t")  # unverified
            plain.name.append("t")  # invented-attribute
        ---
        app.use(Mock(), MagicMock())
    """,
}
test_scenario, report = scenario_test(SCENARIOS)
