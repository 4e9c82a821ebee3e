from gptstudio.config.sandbox import Allowance, Policy
from gptstudio.runtime.sandbox.record import refused_in


def allowing(**targets):
    """A policy, as in `allowing(read=path)`."""
    return Policy(frozenset(Allowance(kind, str(target)) for kind, target in targets.items()))


def host_of(server):
    return server.url.removeprefix("http://")


def refusals(watched):
    return [str(each) for each in refused_in(watched.run.call.details)]


def only_outside(bench, sign, *blocks, sandbox=Policy(), **request):  # noqa: B008
    """Show that a tool gives `sign` without the sandbox, and not in it. The result is the run inside."""
    assert sign in bench.result(*blocks, **request)
    inside = bench.run(*blocks, sandbox=sandbox, **request)
    assert sign not in inside.result + inside.shown
    return inside
