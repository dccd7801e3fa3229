"""One service on FastAPI, SQLAlchemy, Celery, boto3 and openai: correct, and then with ten mistakes."""

import re

MODELS = """
    from sqlalchemy import ForeignKey
    from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

    class Base(DeclarativeBase):
        pass

    class Ticket(Base):
        __tablename__ = "tickets"
        id: Mapped[int] = mapped_column(primary_key=True)
        subject: Mapped[str]
        queue: Mapped[str]
        replies: Mapped[list["Reply"]] = relationship(backref="ticket")

    class Reply(Base):
        __tablename__ = "replies"
        id: Mapped[int] = mapped_column(primary_key=True)
        ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"))
        body: Mapped[str]
"""
WIRING = """
    import boto3, celery, openai
    from sqlalchemy.orm import sessionmaker

    worker, Sessions = celery.Celery(), sessionmaker()

    @worker.task(bind=True)
    def notify(self, ticket_id, channel="mail"): ...

    def database():
        with Sessions() as session:
            yield session

    def archive():
        return boto3.resource("s3").Bucket("tickets")

    def assistant():
        return openai.OpenAI()
"""
# Each «right|wrong» is one mistake, and the comment names the rule that finds it.
APP = """
    from fastapi import Depends, FastAPI, Query
    from sqlalchemy import select
    from models import Reply, Ticket
    from wiring import archive, assistant, database, notify

    api = FastAPI()

    @api.get("/tickets")
    def listing(queue=Query("open"), db=Depends(database)):
        first = db.query(Ticket).filter_by(«queue|lane»=queue.lower()).first()  # bad-call
        newest = db.execute(select(Ticket).order_by(Ticket.id))«.scalars()|».first()
        subject = newest.subject  # invented-attribute
        return subject, first.replies[0].«body|text»  # invented-attribute

    @api.post("/tickets/{number}")
    def answer(number: int, db=Depends(database), bucket=Depends(archive), model=Depends(assistant)):
        ticket = db.get(Ticket, number)
        made = model.chat.completions.create(model="m", messages=[{"role": "user", "content": ticket.subject}])
        text = made.choices[0].«message.content|text»  # invented-attribute
        reply = Reply(ticket=ticket, «body|content»=text)  # bad-call
        db.«add|save»(reply)  # invented-attribute
        stored = bucket.Object(f"{number}.txt").put(«Body|Data»=b"text")  # bad-call
        version = stored["«VersionId|Version»"]  # invented-key
        job = notify.delay(number, «channel|via»="chat")  # bad-call
        return version, job.«id|task_uuid»  # invented-attribute
"""
TEST = """
    from unittest.mock import MagicMock, patch
    import app

    def test_listing():
        app.listing("Open", MagicMock())

    @patch("app.notify")
    def test_answer(notify):
        bucket = MagicMock()
        bucket.Object.return_value.put.return_value = {"«VersionId|Version»": "v1"}
        with patch("app.Reply"):
            assert app.answer(1, MagicMock(), bucket, MagicMock())[0] == "v1"
"""


def _run(project, variant):
    project.write({"models.py": MODELS, "wiring.py": WIRING})
    app, test = (re.sub("«(.*?)\\|(.*?)»", variant, text) for text in (APP, TEST))
    result = project.run("--mockfidelity-level=warning", app=app, test=test)
    assert result.run.parseoutcomes()["passed"] == 2
    return result


def test_the_correct_service_has_no_finding(project):
    result = _run(project, r"\1")
    assert result.findings == []
    assert {use["verdict"] for use in result.report["uses"]} == {"faithful"}


def test_each_planted_mistake_is_found(project):
    lines = enumerate(APP.lstrip("\n").split("\n"), 1)
    planted = {f"app.py:{number}": line.partition("  # ")[2] for number, line in lines if "  # " in line}
    found = {finding["used_at"]: finding["rule"] for finding in _run(project, r"\2").findings}
    assert len(planted) == 10
    assert found == planted
