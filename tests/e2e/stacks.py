"""Folded stacks, and the share of them that fits a pattern.

A pattern is a whole stack, outermost frame first: "**;main;parse_*;**". A frame "**" stands for any
number of frames, and "*" within a frame for any text. A frame fits with or without its mark
("_[i]", "_[k]", "_[j]"), unless the pattern spells one out.
"""
import collections
import re

MARK = r"(?:_\[[ikj]\])?"


def compile_pattern(pattern):
    def frame(text):
        if text == "**":
            return "(?:[^;]*;)*"
        return "[^;]*".join(map(re.escape, text.split("*"))) + MARK + ";"

    return re.compile("".join(map(frame, pattern.split(";"))))


class Stacks(collections.Counter):
    """Values by tuple of frames, with their marks. total() is their sum."""

    @classmethod
    def parse(cls, text):
        stacks = cls()
        for line in text.split("\n")[:-1]:
            frames, value = line.rsplit(" ", 1)
            stack = tuple(frames.split(";"))
            assert stack not in stacks
            stacks[stack] = int(value)
        return stacks

    def matching(self, pattern):
        regex = compile_pattern(pattern)
        return Stacks({stack: value for stack, value in self.items()
                       if regex.fullmatch(";".join(stack) + ";")})

    def value(self, pattern):
        return self.matching(pattern).total()

    def share(self, pattern):
        """In percent."""
        assert self.total(), "there are no stacks"
        return 100 * self.value(pattern) / self.total()

    def assert_share(self, pattern, least, most=100):
        share = self.share(pattern)
        assert least <= share <= most, f"{pattern} has {share:.1f}% of\n{self.summary()}"

    def names(self):
        """Every function, without its mark."""
        return {re.sub(MARK + "$", "", frame) for stack in self for frame in stack}

    def summary(self, count=12):
        return "\n".join(f"{100 * value / self.total():5.1f}% {';'.join(stack)}"
                         for stack, value in self.most_common(count))
