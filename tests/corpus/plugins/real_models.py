"""Hold the ORM adapters against imported models: `python -m real_models django|sqlalchemy MODULE...`.

The modules are in this folder, or are Django apps that those need. Whatever a real model has or takes, the adapter must
not refuse when it reads the same source. This prints the counts and the refusals as JSON.
"""

import importlib
import json
import random
import sys
from collections import Counter
from pathlib import Path

from mockfidelity.adapters import loading
from mockfidelity.analysis.client import current_environment
from mockfidelity.api.reals import ANY, Absent, Argument, Arguments, ClassObject, Instance, Member, known, solid
from mockfidelity.api.sources import Sources
from mockfidelity.binding.binder import Binder, Project
from mockfidelity.binding.learned import Learned
from mockfidelity.core.layout import Files, Layout
from mockfidelity.inference.acceptance import accepts
from mockfidelity.inference.engine import Library

HERE = Path.cwd()
CONTRIB = ["contenttypes", "auth", "sites", "sessions", "messages", "admin"]
# Settings without which some published apps do not start.
SETTINGS = {
    "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    "MIDDLEWARE": ["allauth.account.middleware.AccountMiddleware"],
    "SECRET_KEY": "none",
    "STATIC_URL": "/static/",
    "DJSTRIPE_FOREIGN_KEY_TO_FIELD": "id",
}


def django_models(apps):
    import django.apps
    from django.conf import settings

    settings.configure(INSTALLED_APPS=[*(f"django.contrib.{name}" for name in CONTRIB), *apps], **SETTINGS)
    django.setup()
    # A generic relation looks its model up there.
    with django.db.connection.schema_editor() as editor:
        editor.create_model(django.apps.apps.get_model("contenttypes.ContentType"))
    for model in filter(is_here, django.apps.apps.get_models()):
        blank = model.__new__(model)
        django.db.models.Model.__init__(blank, *[django.db.models.DEFERRED] * len(model._meta.concrete_fields))
        # A related manager needs a saved row.
        vars(blank).update(dict.fromkeys((field.attname for field in model._meta.concrete_fields), 1))
        managers = {f"{each.name}": dir(each) for each in model._meta.managers}
        related = {}
        for name in dir(model):
            if hasattr(type(vars(model).get(name)), "related_manager_cls"):
                related[name] = dir(getattr(blank, name))
        keywords = {name for field in model._meta.concrete_fields for name in (field.name, field.attname)}
        yield model, dir(blank), {"keywords": keywords, "lookups": {*_lookups(model)}, "on": managers, "via": related}


def _lookups(model, depth=1):
    yield "pk"
    yield from model._default_manager.all().query.annotations if depth else ()
    for field in model._meta.get_fields():
        if not hasattr(field, "get_lookups") and not field.auto_created:
            continue
        yield field.name
        if depth and hasattr(field, "get_lookups"):
            yield from (f"{field.name}__{lookup}" for lookup in field.get_lookups())
        if depth and field.related_model:
            inner = [*_lookups(field.related_model, depth - 1)]
            yield from (f"{field.name}__{name}" for name in random.Random(field.name).sample(inner, 2))


def sqlalchemy_models(modules):
    from sqlalchemy.orm import configure_mappers, mapperlib

    for module in modules:
        importlib.import_module(module)
    configure_mappers()
    for mapper in (each for registry in mapperlib._all_registries() for each in registry.mappers):
        if is_here(mapper.class_):
            is_generated = mapper.class_manager.original_init is mapper.registry.constructor
            keywords = {*mapper.all_orm_descriptors.keys()} - {"__mapper__"} if is_generated else ()
            yield mapper.class_, dir(mapper.class_manager.new_instance()), {"keywords": keywords}


def is_here(model):
    """Leave out what is installed, and what no `class` statement makes."""
    module = sys.modules[model.__module__]
    return Path(module.__file__).is_relative_to(HERE) and getattr(module, model.__name__, None) is model


def is_refused(found):
    """A member that production assigns somewhere is absent, but not `certain`. The judge then excuses it."""
    return isinstance(found, Absent) and found.certain


def refusals(api, instance, path, names, facts):
    """Yield each thing that the real has or takes, with whether the adapter refuses it."""
    public = [name for name in names if not name.startswith("__")]
    holder = ClassObject(instance)
    for name in public:
        found = api.member(instance, name)
        yield f"{path}().{name}", is_refused(found) or (isinstance(found, Absent) and not facts["is_assigned"](name))
    for name in facts["of_class"]:
        yield f"{path}.{name}", is_refused(api.member(holder, name))
    for owner, key in ((holder, "on"), (instance, "via")):
        for attribute, members in facts.get(key, {}).items():
            found = api.member(owner, attribute)
            managers = solid(found.value()) if isinstance(found, Member) else ()
            for name in (name for name in members if managers and not name.startswith("__")):
                yield f"{path}.{attribute}.{name}", all(is_refused(api.member(each, name)) for each in managers)
    filters = solid(api.attribute(api.attribute(holder, "_default_manager"), "filter")) if "lookups" in facts else []
    for callee, key in ((holder, "keywords"), *((each, "lookups") for each in filters)):
        for name in sorted(facts[key]):
            answer = accepts(api, callee, Arguments((Argument(name, known(ANY)),), more_keywords=True))
            yield f"{path} takes {name}", bool(answer.problem)


def main(library, *modules):
    environment = current_environment()
    sources = Sources(Files(Layout(HERE.as_posix())), environment._replace(path=(HERE.as_posix(), *environment.path)))
    api = Binder(Project(Library(sources, loading.load((), sources)), Learned((), sources)))
    sys.path.insert(0, str(HERE))
    counts, faults, still_open = Counter(), [], []
    for model, names, facts in [*{"django": django_models, "sqlalchemy": sqlalchemy_models}[library](modules)]:
        path = f"{model.__module__}.{model.__name__}"
        instance = api.instance(path, exact=True)
        counts["models"] += 1
        if not isinstance(instance, Instance):
            still_open.append(f"{path}: it cannot be read")
            continue
        invented = api.member(instance, "no_model_has_this")
        counts["closed"] += isinstance(invented, Absent)
        if not isinstance(invented, Absent):
            still_open.append(f"{path}: {getattr(invented, 'reason', 'it has __getattr__')}")
        facts["of_class"] = [name for name in dir(model) if not name.startswith("__")]
        facts["is_assigned"] = lambda name: bool(api.assigned_anywhere(name))
        for what, is_wrong in refusals(api, instance, path, names, facts):
            counts["names"] += 1
            if is_wrong:
                faults.append(what)
    print(*still_open, sep="\n", file=sys.stderr)
    print(json.dumps([counts, faults]))


if __name__ == "__main__":
    main(*sys.argv[1:])
