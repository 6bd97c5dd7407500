"""Which register class, and so which bank, the values of a pattern belong in."""

from collections.abc import Iterable
from functools import lru_cache

from mirtool.patterns.rules import SelectionRule
from mirtool.patterns.trees import Tree
from mirtool.target import RegisterBank, RegisterClass, Subtarget


def bank_of(subtarget: Subtarget, name: str | None) -> RegisterBank | None:
    """The bank of that name, or the first that covers the class of that name."""
    banks = subtarget.banks
    covering = (bank for bank in banks.values() if name in bank.classes)
    return next(covering, None) if name in subtarget.classes else banks.get(name or "")


def allocatable(subtarget: Subtarget, rc: RegisterClass) -> RegisterClass:
    """The class, or else its largest subclass that a virtual register may have."""
    return next((each for each in (rc, *subtarget.subclasses(rc)) if each.is_allocatable), rc)


def largest(classes: Iterable[RegisterClass]) -> RegisterClass | None:
    """The first of the allocatable classes that have the most registers."""
    usable = (rc for rc in classes if rc.is_allocatable)
    return max(usable, key=lambda rc: len(rc.members), default=None)


def result_class(rule: SelectionRule, tree: Tree, subtarget: Subtarget) -> RegisterClass | None:
    """The class of the first value that a node of the result gives, if the pattern tells it."""

    def of(child: int) -> RegisterClass | None:
        return result_class(rule, tree.children[child], subtarget)

    match tree.head:
        case "REG_SEQUENCE":
            return of(0)
        case "COPY_TO_REGCLASS":
            return of(1)
        case "EXTRACT_SUBREG":
            whole = extracted_class(rule, tree, subtarget)
            return split(subtarget, whole, tree.children[1].word)[1] if whole else None
        case "INSERT_SUBREG":
            return of(0) or _class_with_part(rule, tree, tree.children[-1].word, subtarget)
        case "SUBREG_TO_REG":
            return _class_with_part(rule, tree, tree.children[-1].word, subtarget)
    signature = rule.system.catalog.instructions.get(tree.word)
    kinds = signature.outs[:1] if signature else (tree.word, rule.named.get(tree.name, tree).word)
    record = next(filter(None, map(rule.system.class_of, kinds)), "")
    return subtarget.classes.get(record.lower())


def extracted_class(rule: SelectionRule, tree: Tree, subtarget: Subtarget) -> RegisterClass | None:
    """The class that an `EXTRACT_SUBREG` reads. Many patterns give only its type."""
    whole, index = tree.children
    named = result_class(rule, whole, subtarget)
    return named or _class_with_part(rule, whole, index.word, subtarget)


@lru_cache(maxsize=256)
def split(
    subtarget: Subtarget, whole: RegisterClass, index: str
) -> tuple[RegisterClass, RegisterClass] | tuple[None, None]:
    """The largest subclass whose parts at `index` all lie in one class, and that class.

    Where several classes hold the parts, TableGen takes the largest that has no more registers than
    the subclass, and so does this.
    """
    by_size = sorted(subtarget.classes.values(), key=lambda rc: (-len(rc.members), rc != whole))
    for outer in filter(whole.has_subclass, by_size):
        inner = [rc for rc in by_size if rc.superreg_class_masks.get(index, 0) >> outer.number & 1]
        if inner:
            return outer, next(
                (rc for rc in inner if len(rc.members) <= len(outer.members)), inner[-1]
            )
    return None, None


def classes_holding(rule: SelectionRule, type: str, subtarget: Subtarget) -> list[RegisterClass]:
    """The classes for which a value type is legal, the most usual first."""
    records = (name for name in rule.system.classes if type in rule.system.allowed_by(name))
    return [subtarget.classes[name.lower()] for name in records]


def _class_with_part(
    rule: SelectionRule, whole: Tree, index: str, subtarget: Subtarget
) -> RegisterClass | None:
    holding = classes_holding(rule, whole.types[0], subtarget)
    names = filter(None, (rc.subclass_with_subreg.get(index) for rc in holding))
    return largest(subtarget.classes[name] for name in sorted(names))
