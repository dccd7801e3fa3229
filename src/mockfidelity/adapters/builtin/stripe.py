"""Stripe's objects, which declare their fields, and hand out through `__getattr__` whatever the server sent."""

from __future__ import annotations

from mockfidelity import adapters as a

_OBJECT = "stripe._stripe_object.StripeObject"


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Lookup | None:
    match question:
        case a.MemberQuestion(holder=a.Instance() as holder, name=name) if a.is_of(holder, _OBJECT) and name[0] != "_":
            view = a.ClassView.of(api, holder.cls)
            # A base, or the bag that holds metadata, declares no field of a resource.
            declares = any(each.annotation and not each.is_class_variable for each in view.attributes)
            if view.is_project or view.path.startswith("stripe._stripe_object.") or not declares:
                return None
            found = a.declared(api, holder, name, ("stripe.",))
            doubt = f"{view.name} holds whatever fields the server sends"
            return a.Absent(holder, name, certain=True, doubt=doubt) if isinstance(found, a.Absent) else found
    return None
