"""A model's fields and the relations that lead to it, read from source."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm

MODEL = "django.db.models.base.Model"
USER = "django.contrib.auth.base_user.AbstractBaseUser"
STOCK_USER = "django.contrib.auth.models.User"
ANONYMOUS = "django.contrib.auth.models.AnonymousUser"
_FIELDS = ("django.db.models.fields.Field", "django.contrib.contenttypes.fields.GenericForeignKey")
_RELATED = "django.db.models.fields.related"
_USER_NAMES = ("AUTH_USER_MODEL", "get_user_model")
# A subclass comes before its base.
_VALUES = {
    "ImageField": "django.db.models.fields.files.ImageFieldFile",
    "FileField": "django.db.models.fields.files.FieldFile",
    "CharField": "builtins.str",
    "TextField": "builtins.str",
    "IntegerField": "builtins.int",
    "BooleanField": "builtins.bool",
    "FloatField": "builtins.float",
    "DecimalField": "decimal.Decimal",
    "DateTimeField": "datetime.datetime",
    "DateField": "datetime.date",
    "TimeField": "datetime.time",
    "DurationField": "datetime.timedelta",
    "UUIDField": "uuid.UUID",
}


@dataclass(frozen=True)
class ModelField:
    """`owner` declares it, `call` makes it, and `kind` is the instance that this gives."""

    owner: a.ClassView
    written: a.Declaration
    call: a.Expression
    kind: a.Instance

    @property
    def name(self) -> str:
        return self.written.name

    @property
    def is_relation(self) -> bool:
        return a.is_of(self.kind, f"{_RELATED}.RelatedField")

    @property
    def is_foreign_key(self) -> bool:
        return a.is_of(self.kind, f"{_RELATED}.ForeignKey")

    @property
    def is_one_to_one(self) -> bool:
        return a.is_of(self.kind, f"{_RELATED}.OneToOneField")

    @property
    def plain_type(self) -> str:
        """Return the path of its values' class. A field from outside Django may convert them, and so has none."""
        names = (cls.name for cls in self.kind.cls.mro) if self.kind.cls.path.startswith("django.db.") else ()
        return next((_VALUES[name] for name in names if name in _VALUES), "")

    @property
    def to(self) -> a.Expression | None:
        """Return a relation's target as it is written, unless a function of the project's hides it."""
        return self.call.argument("to", 0) if self.call.path == self.kind.cls.path else None

    def target(self, model: a.Instance) -> a.Real:
        """Return the model that a relation of `model` leads to."""
        api, written = self.owner.api, self.to
        if written is None:
            return orm.dynamic(f"the target of {self.name} is not written")
        if written.followed.name in _USER_NAMES:
            return user_model(api)
        label = written.constant
        if not isinstance(label, str):
            return a.each(api.as_type(written.real()), lambda arm: arm if a.is_of(arm, MODEL) else a.ANY)
        return a.Instance(model.cls) if label == "self" else _labelled(api, label)


def _labelled(api: a.Api, label: str) -> a.Real:
    """Return the models that "app.Name" may mean. The app's label need not be its folder's name."""
    name = label.rpartition(".")[2]
    for also in ("", "django"):
        near = a.classes_near(api, f"class {name}(", f"class {name.title()}(", also=also)
        if found := [v.instance for v in near if v.name.lower() == name.lower() and v.derives_from(MODEL)]:
            return a.union(found)
    return orm.dynamic(f"no model {label} is found")


def user_model(api: a.Api) -> a.Real:
    chosen = [each.assigned.constant for each in a.mentions(api, "AUTH_USER_MODEL") if each.assigned]
    labels = [label for label in chosen if isinstance(label, str)]
    if labels:
        return a.union(api.instance(STOCK_USER) if label == "auth.User" else _labelled(api, label) for label in labels)
    if chosen or not has_settings(api):
        return orm.dynamic("the site's settings choose the user model")
    return api.instance(STOCK_USER)


def has_settings(api: a.Api) -> bool:
    """Tell a site from a reusable app, whose users choose its settings."""
    return any(each.assigned for name in ("INSTALLED_APPS", "ROOT_URLCONF", "CACHES") for each in a.mentions(api, name))


def lineage(api: a.Api, model: a.Instance) -> list[a.ClassView]:
    found = a.ClassView.of(api, model.cls).lineage
    return [each for each in found if not each.path.startswith(("django.db.", "builtins.", "typing."))]


def meta(view: a.ClassView, option: str) -> Any:
    """Return an option of a class's own `Meta`: None if it has none, and `...` if it is computed."""
    inner = view.inner("Meta")
    written = inner and inner.attribute(option)
    return written.value.constant if written and written.value else None


def field_of(owner: a.ClassView, written: a.Declaration | None) -> ModelField | None:
    call = written.value if written else None
    if written is None or call is None or not call.is_call:
        return None
    maker = call.head.real()
    kind = maker.of if isinstance(maker, a.ClassObject) else call.real()
    return ModelField(owner, written, call, kind) if isinstance(kind, a.Instance) and a.is_of(kind, *_FIELDS) else None


def named(api: a.Api, model: a.Instance, name: str) -> ModelField | None:
    for owner in lineage(api, model):
        written = owner.attribute(name)
        # A bare annotation hides no field.
        if owner.defines(name) and not (written and written.value is None):
            return field_of(owner, written)
    return None


def every(api: a.Api, model: a.Instance) -> list[ModelField]:
    found = (field_of(view, written) for view in reversed(lineage(api, model)) for written in view.attributes)
    return list({field.name: field for field in found if field}.values())


@dataclass(frozen=True)
class Reverse:
    """A relation, seen from its target. Its names are patterns, since the source may show only a part."""

    accessor: str
    query_name: str
    source: a.Real
    is_single: bool
    is_many_to_many: bool = False

    def is_reached_by(self, name: str) -> bool:
        return fnmatchcase(name, self.accessor)

    def is_queried_by(self, name: str) -> bool:
        return fnmatchcase(name, self.query_name)


def reverses(api: a.Api, model: a.Instance) -> Iterator[Reverse]:
    own = lineage(api, model)
    near = a.classes_near(api, *(each.name for each in own), "ForeignKey(", "OneToOneField(", "ManyToManyField(")
    # A library whose model this builds on may also point to it.
    if any(not each.is_project and not each.path.startswith("django.") for each in own):
        near += a.classes_near(api, *(each.name for each in own), also="django")
    if a.is_of(model, USER):
        near += a.classes_near(api, *_USER_NAMES, also="django")
    for view in dict.fromkeys([*own, *near]):
        if not view.derives_from(MODEL):
            continue
        for field in filter(None, (field_of(view, written) for written in view.attributes)):
            if field.is_relation and _may_lead_to(field, model):
                yield from _reverse(field)
        if any(
            each in own and meta(each, "abstract") is not True for each in view.lineage[1:] if each.derives_from(MODEL)
        ):
            # A model's heir has a table of its own, which is joined to it one to one. Its siblings inherit that.
            yield Reverse(view.name.lower(), view.name.lower(), view.instance, is_single=True)


def is_related_name(api: a.Api, name: str) -> bool:
    """A function that makes a field, or a generic relation, may name a way back that `reverses` does not find."""
    written = (each for word in ("related_name", "related_query_name") for each in a.mentions(api, word))
    return any(each.assigned and each.assigned.constant == name for each in written)


def _may_lead_to(field: ModelField, model: a.Instance) -> bool:
    written = field.to
    if written and written.constant == "self":
        return field.owner.instance.cls in model.cls.mro
    if written and written.is_text:
        return written.constant.rpartition(".")[2].lower() in {cls.name.lower() for cls in model.cls.mro}
    for target in a.arms(field.target(field.owner.instance)):
        if isinstance(target, a.Instance) and (target.cls in model.cls.mro or model.cls in target.cls.mro):
            return True
        if not isinstance(target, a.Instance):
            return a.is_of(model, USER) or not (written and written.followed.name in _USER_NAMES)
    return False


def _reverse(field: ModelField) -> Iterator[Reverse]:
    owner, options = field.owner, field.call.options
    inherited = (meta(each, "default_related_name") for each in owner.lineage)
    related = options.get("related_name", ... if "**" in options else None) or next(filter(None, inherited), None)
    sources = [owner] if meta(owner, "abstract") is not True or not owner.is_project else []
    if meta(owner, "abstract"):
        # Each heir of an abstract model has a relation of its own.
        sources += [each for each in a.classes_near(owner.api, owner.name) if owner in each.lineage[1:]]
    for source in sources:
        # The heirs of any other abstract model may be anywhere.
        name = "*" if meta(source, "abstract") is True else source.name.lower()
        accessor = related or (name if field.is_one_to_one else f"{name}_set")
        query_name = options.get("related_query_name") or related or name
        names = _pattern(accessor, name), _pattern(query_name, name)
        yield Reverse(*names, source.instance, is_single=field.is_one_to_one, is_many_to_many=not field.is_foreign_key)


def _pattern(written: object, model: str) -> str:
    text = written if isinstance(written, str) else "*"
    return text.replace("%(class)s", model).replace("%(model_name)s", model).replace("%(app_label)s", "*")
