"""What a real model has or takes, its adapter does not refuse. `python tests/corpus models` tries more."""

import importlib.util
import json
import os
import shutil
from pathlib import Path
from textwrap import dedent

import forking
import pytest

PLUGINS = str(Path(__file__).parents[1] / "corpus/plugins")
DJANGO = """
    from django.db import models
    from django.db.models.signals import class_prepared
    from django.dispatch import receiver
    from model_utils import FieldTracker
    from model_utils.fields import SplitField
    from model_utils.managers import InheritanceManager
    from model_utils.models import StatusModel, TimeFramedModel, TimeStampedModel
    from taggit.managers import TaggableManager

    class Closed(models.Model):
        args = models.IntegerField()
        day = models.DateField()
        peers = models.ManyToManyField("self")
        class Meta:
            order_with_respect_to = "day"
    class ClosedChild(Closed):
        parent = models.ForeignKey(Closed, models.CASCADE, related_name="%(class)s_set", related_query_name="child")
    class Annotated:
        created: object
    class ClosedStamped(Annotated, TimeStampedModel):
        pass
    class Counted(models.Manager):
        def get_queryset(self):
            return super().get_queryset().annotate(one=models.Value(1))
    class ClosedCounted(models.Model):
        objects = Counted()
    class ClosedNamed(models.Model):
        pass
    ClosedNamed.add_to_class("late", models.IntegerField())
    models.IntegerField().contribute_to_class(ClosedNamed, "later")

    class Framed(TimeFramedModel):
        pass
    class Staged(StatusModel):
        STATUS = (("draft", "Draft"), ("live", "Live"))
    class Tracked(models.Model):
        tracker = FieldTracker()
    class Split(models.Model):
        text = SplitField()
    class Tagged(models.Model):
        tags = TaggableManager()
    class Inherited(models.Model):
        objects = InheritanceManager()
    class Translated(models.Model):
        for language in ("de", "fr"):
            locals()[f"title_{language}"] = models.TextField()
        del language
    class Looped(models.Model):
        pass
    class Helped(models.Model):
        pass
    for model in [Looped]:
        for number in range(2):
            model.add_to_class(f"slot{number}", models.IntegerField())
    def give(model, word):
        setattr(model, f"is_{word}", property(bool))
    give(Helped, "new")
    class Audited:
        pass
    @receiver(class_prepared)
    def audit(sender, **_):
        if issubclass(sender, Audited):
            type.__setattr__(sender, sender.__name__.lower() + "_log", ())
    class Ledger(Audited, models.Model):
        pass
"""
SQLALCHEMY = """
    from dataclasses import dataclass
    from sqlalchemy import Column, ForeignKey, Index, Integer, Table
    from sqlalchemy.orm import DeclarativeBase, Mapped, composite, declared_attr, mapped_column, relationship, synonym

    class Base(DeclarativeBase):
        pass
    class Keyed:
        id: Mapped[int] = mapped_column(primary_key=True)
        @declared_attr.directive
        def __tablename__(cls):
            return cls.__name__
    class Closed(Keyed, Base):
        __table_args__ = (Index("by_id", "id"), {"comment": "plain"})
        __mapper_args__ = {"eager_defaults": True}
        parts = relationship("ClosedPart", backref="whole")
    class ClosedPart(Keyed, Base):
        whole_id = mapped_column(ForeignKey("Closed.id"))

    @dataclass
    class Span:
        low: int
        high: int
    class Composed(Keyed, Base):
        span: Mapped[Span] = composite(mapped_column("start"), mapped_column("stop"))
    class Aliased(Base):
        __table__ = Table("aliased", Base.metadata, Column("id", Integer, primary_key=True), Column("state", Integer))
        state = synonym("_state", map_column=True)
    class Extra(Keyed, Base):
        __table_args__ = (Column("hidden", Integer),)
    class Prefixed(Keyed, Base):
        @declared_attr.directive
        def __mapper_args__(cls):
            return {"properties": {"key": synonym("id")}}
    class Grown(Keyed, Base):
        pass
    for number in range(2):
        setattr(Grown, f"slot{number}", mapped_column(Integer))
    class Plain:
        pass
    class Listed:
        def __init__(self):
            self.seen = True
    def table(name):
        return Table(name, Base.metadata, Column("id", Integer, primary_key=True), Column("size", Integer))
    Base.registry.map_imperatively(Plain, table("plain"))
    for name, cls in {"listed": Listed}.items():
        Base.registry.map_imperatively(cls, table(name))
"""


def asked(folder, *arguments):
    done = forking.run("real_models", *arguments, cwd=folder, env=os.environ | {"PYTHONPATH": PLUGINS})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("source", "arguments"),
    [(DJANGO, ("django", "taggit", "shop")), (SQLALCHEMY, ("sqlalchemy", "shop.models"))],
    ids=["django", "sqlalchemy"],
)
def test_only_the_models_that_are_understood_are_closed(tmp_path, source, arguments):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    (tmp_path / "shop/models.py").write_text(dedent(source))
    counts, faults = asked(tmp_path, *arguments)
    assert faults == []
    assert counts["closed"] == source.count("class Closed")


@pytest.mark.parametrize(
    ("package", "arguments"),
    [("taggit", ("django", "taggit")), ("celery", ("sqlalchemy", "celery.backends.database.models"))],
)
def test_a_published_packages_models(tmp_path, package, arguments):
    installed = Path(importlib.util.find_spec(package).origin).parent
    shutil.copytree(installed, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__", "locale"))
    counts, faults = asked(tmp_path, *arguments)
    assert faults == []
    assert counts["closed"] > 0
