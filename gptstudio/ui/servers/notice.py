"""How a block's server stands, above the block's form."""

from gptstudio.runtime.supervisor import ProcessState
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.servers.connections import Block, Connections
from gptstudio.ui.widgets.basic import counted
from gptstudio.ui.widgets.notices import Banner


class ConnectionNotice(Banner):
    def __init__(self, connections: Connections, selection: Selection) -> None:
        super().__init__()
        self._connections = connections
        self._selection = selection
        connections.changed.connect(self._follow)
        selection.tool_changed.connect(self._follow)

    def _follow(self) -> None:
        current = self._selection.tool
        if current and not current.member and (block := self._connections.current):
            self.say(_words_for(block), is_error=block.state is ProcessState.FAILED, actions=dict([block.action]))
        elif self.text:
            self.say("")


def _words_for(block: Block) -> str:
    server, listing = block.server, block.listing
    if block.state is ProcessState.STARTING:
        return "Connecting…"
    if server and block.state is ProcessState.FAILED:
        return f"The server {server.ending}"
    if server and server.is_alive and listing:
        return f"Connected. The tree lists its {counted(len(listing.tools), 'tool')}."
    return "Connect to see this server's tools in the tree."
