"""proto-plus, on which Google's clients build. A message has the fields that it declares, and no others."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm

_MESSAGE = "proto.message.Message"


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Lookup | None:
    match question:
        case a.MemberQuestion(holder=a.Instance() as holder, name=name) if a.is_of(holder, _MESSAGE) and name[0] != "_":
            view = a.ClassView.of(api, holder.cls)
            # A field that is called after a builtin, such as `type_`, also answers to the plain name.
            written = view.attribute(name) or view.attribute(f"{name}_")
            if written and written.value and written.value.path.startswith("proto.fields."):
                # Its annotation names what the field is sent as, and proto-plus converts that.
                plain = written.annotation.as_type() if written.annotation else a.ANY
                is_kept = a.is_of(plain, _MESSAGE, "builtins.str", "builtins.bytes", "builtins.int", "builtins.bool")
                return written.member(holder, a.known(plain if is_kept else orm.dynamic(f"proto-plus converts {name}")))
            found = a.declared(api, holder, name, ("proto.",))
            is_closed = isinstance(found, a.Absent) and view.path != _MESSAGE and bool(view.attributes)
            return replace(found, certain=True) if isinstance(found, a.Absent) and is_closed else None
    return None
