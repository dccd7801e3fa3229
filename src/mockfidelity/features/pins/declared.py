"""Tell whether anything accounts for a module that is not installed, and so has no metadata to ask."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

# Well-known distributions whose names do not show what they are imported as.
_IMPORTED_AS = {
    "apache-airflow": "airflow",
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "biopython": "bio",
    "django-cors-headers": "corsheaders",
    "django-filter": "django_filters",
    "djangorestframework": "rest_framework",
    "dnspython": "dns",
    "grpcio*": "grpc*",
    "matplotlib": "mpl_toolkits pylab",
    "mysqlclient": "mysqldb",
    "opencv-*": "cv2",
    "pillow*": "pil",
    "protobuf": "google",
    "pycryptodome*": "crypto cryptodome",
    "pygobject": "gi",
    "pymongo": "bson gridfs",
    "pymupdf": "fitz",
    "pyobjc*": "appkit foundation cocoa quartz core* avfoundation applicationservices",
    "pytelegrambotapi": "telebot",
    "pythonnet": "clr system",
    "pywin32": "win32* pythoncom pywintypes winerror servicemanager ntsecuritycon",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "setuptools": "pkg_resources",
}
# A name where a requirement can stand: in quotes, after "=", or first on a line of an INI, YAML or text file.
_NAMED = re.compile(
    r"""(?:^[ \t-]*|["':=][ \t]*|--?[a-z]+ )([A-Za-z0-9][\w.-]*)(?=[ \t]*(?:[\[("'<>=!~;@#,]|$))""", re.M
)


def names_in(text: str) -> set[str]:
    """Return what may be distributions' names, from a file of any format. Too many only costs a warning."""
    return set(_NAMED.findall(re.sub(r"(^|\s)#.*", "", text)))


def _provides(distribution: str, module: str) -> bool:
    words = re.split(r"[-_.]+", distribution.lower())
    known = (forms for name, forms in _IMPORTED_AS.items() if fnmatchcase("-".join(words), name))
    if any(fnmatchcase(module, form) for forms in known for form in forms.split()):
        return True
    runs = ("".join(words[start:end]) for end in range(len(words) + 1) for start in range(end))
    return any(re.fullmatch(rf"(py|python)?{re.escape(module.replace('_', ''))}(py|python)?\d*", run) for run in runs)


def _stdlib() -> set[str]:
    """Return the standard modules of every platform, and of older and newer Pythons."""
    spec = find_spec("typeshed_client")
    assert spec and spec.origin
    versions = Path(spec.origin).with_name("typeshed") / "VERSIONS"
    return {*sys.stdlib_module_names, *re.findall(r"^\w+", versions.read_text(encoding="utf-8"), re.M)}


def undeclared(modules: Iterable[str], distributions: Iterable[str]) -> tuple[str, ...]:
    """Return the top-level modules that neither the stdlib nor one of the distributions is likely to provide."""
    stdlib, names = _stdlib(), set(distributions)
    return tuple(m for m in modules if m not in stdlib and not any(_provides(name, m.lower()) for name in names))
