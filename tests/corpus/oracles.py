"""What must hold on any passing suite, though nobody has labelled it. Each gives its counts, and our faults."""

import json
from collections import Counter

from suites import NotChecked


def _errors(report):
    errors = [each for each in report["findings"] if each["severity"] == "error"]
    return [f"{each['rule']} at {each['used_at']}: {each['message']}" for each in errors]


def _asked(suite, script, *arguments):
    """Return the JSON that one of `plugins/` prints."""
    done = suite.run("python", "-P", "-m", script, *arguments, PYTHONHASHSEED="0")
    suite.report_file.with_suffix(f".{script}.log").write_text(done.stdout, encoding="utf-8")
    if done.returncode:
        raise NotChecked(done.stdout)
    return json.loads(done.stdout.splitlines()[-1])


def reals(suite):
    """Take the real objects for doubles. None is an error, and a proven binding has the class that really came."""
    classes = suite.report_file.with_suffix(".classes")
    report = suite.checked("-p", "reals_as_doubles", f"--classes-seen={classes}")
    counts, faults = _asked(suite, "proven_bindings", suite.report_file, classes)
    return {"uses": len(report["uses"]), "faithful": report["summary"]["faithful"], **counts}, _errors(report) + faults


def spies(suite):
    """Put production's own functions and classes behind spies. None gets an error."""
    report = suite.checked("-p", "spies")
    return {"uses": len(report["uses"]), "faithful": report["summary"]["faithful"]}, _errors(report)


def twins(suite):
    """Misspell the member or a keyword of each faithful use. Each is then a finding."""
    suite.checked()
    return _asked(suite, "wrong_twins", suite.report_file)


def resting(suite):
    """Let no site rest. The uses are the same as they are otherwise, in file order and in two shuffled ones."""
    counts, faults = Counter(), []
    for order in ((), ("--shuffle=1",), ("--shuffle=2",)):
        usual = _uses(suite.checked("-p", "watching", *order))
        always = _uses(suite.checked("-p", "watching", "--never-rest", *order))
        counts["uses"] += len(always)
        faults += [f"{' '.join(order)} not seen: {use}" for use in sorted(always - usual)]
        faults += [f"{' '.join(order)} only with rest: {use}" for use in sorted(usual - always)]
    return counts, faults


def models(package):
    """Import a package's Django or SQLAlchemy models. Their adapter refuses nothing that they have or take."""
    return _asked(package, "real_models", *package.args)


def _uses(report):
    return {f"{use['used_at']} {use['site']['op']} {use['site']['member']} {use['verdict']}" for use in report["uses"]}
