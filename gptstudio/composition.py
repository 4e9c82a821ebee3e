"""Where the engine is given the parts that lie above the runtime."""

from gptstudio.config.config import Config
from gptstudio.kinds import KINDS
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.kind import Kind
from gptstudio.sdk_server.port import SdkPort


def new_engine(config: Config, *more: Kind) -> Engine:
    """An engine that runs every kind of tool, and answers gptscript's SDKs."""
    return Engine(config, [*more, *KINDS], SdkPort())
