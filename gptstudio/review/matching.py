"""Which file and tool of a new state each of an old one has become."""

from pathlib import Path

from gptstudio.library.program import LoadedTool
from gptstudio.review.interface import Interface
from gptstudio.review.pairing import likely_pairs, overlap, shared_words


class Matching:
    def __init__(self, old: Interface, new: Interface) -> None:
        self.old, self.new = old, new
        self.files = self._paired_files()
        self.tools = self._paired_tools()
        """What was removed is in neither of these."""
        self.kept = set(self.tools.values())
        self.compared = {*old.tools, *new.tools}

    def _paired_files(self) -> dict[Path, Path]:
        old, new = self.old, self.new
        followed = {
            (old.relative(before.file), new.relative(after.file))
            for key, before in old.entries.items()
            if before.file and (after := new.entries.get(key)) and after.file
        }

        def likeness(one: Path, other: Path) -> float:
            if (one, other) in followed:
                return 2
            texts = [tools[0].file.document.text if tools else "" for tools in (old.files[one], new.files[other])]
            names = [{each.tool.name for each in tools} - {""} for tools in (old.files[one], new.files[other])]
            return (overlap(*names) + shared_words(*texts)) / 2 if any(names) else shared_words(*texts) ** 2

        gone, come = (sorted(one.files.keys() - other.files.keys()) for one, other in ((old, new), (new, old)))
        return {path: path for path in old.files if path in new.files} | likely_pairs(gone, come, likeness)

    def _paired_tools(self) -> dict[LoadedTool, LoadedTool]:
        pairs: dict[LoadedTool, LoadedTool] = {}

        def pair_the_rest(old: list[LoadedTool], new: list[LoadedTool]) -> None:
            taken = set(pairs.values())
            gone, come = [each for each in old if each not in pairs], [each for each in new if each not in taken]
            pairs.update(likely_pairs(gone, come, self._likeness))

        for before, after in self.files.items():
            old, new = self.old.files[before], self.new.files[after]
            by_name = {each.tool.name.lower(): each for each in reversed(new)}
            pairs |= {each: match for each in old if (match := by_name.get(each.tool.name.lower()))}
            if any(each not in pairs for each in old):
                pair_the_rest(old, new)
        pair_the_rest(self.old.tools, self.new.tools)
        return pairs

    def _likeness(self, old: LoadedTool, new: LoadedTool) -> float:
        one, other = old.tool, new.tool
        is_same_file = self.files.get(self.old.relative(old.file.path)) == self.new.relative(new.file.path)
        if not is_same_file and (not one.name or one.name.lower() != other.name.lower()):
            return 0
        if not (one.name and other.name):
            return float(_is_first(old) and _is_first(new))
        if one.route and one.route == other.route:
            return 1
        bodies = [
            each.route or each.body.text or " ".join(entry.value for entry in each.header[1:]) for each in (one, other)
        ]
        names = [{parameter.name for parameter in each.parameters} for each in (one, other)]
        # The command lines of a file's tools often differ in one word, so their likeness says less than a text's.
        signs = [
            (1, shared_words(one.name, other.name)),
            (bool(one.parameters or other.parameters), overlap(*names)),
            (2 * bool(one.description or other.description), shared_words(one.description, other.description)),
            (2, 1 if bodies[0] == bodies[1] else shared_words(*bodies) / (1 if "\n" in bodies[0] else 2)),
        ]
        return sum(weight * score for weight, score in signs) / sum(weight for weight, _ in signs)


def _is_first(tool: LoadedTool) -> bool:
    return tool.tool is tool.file.document.tools[0]
