"""APIs that source cannot show."""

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
}
test_scenario, report = scenario_test(SCENARIOS)


def test_a_broken_adapter_is_reported_and_the_run_goes_on(project):
    project.write({"adapter.py": "raise RuntimeError('no good')"})
    result = project.run(
        "-o",
        "mockfidelity_adapters=adapter.py",
        app="import httpx\ndef up(reply: httpx.Response):\n    return reply.ok",
        test="import app, unittest.mock\ndef test_up():\n    app.up(unittest.mock.Mock())",
    )
    assert result.rules == ["invented-attribute"]
    assert "adapter.py could not be loaded" in result.output
