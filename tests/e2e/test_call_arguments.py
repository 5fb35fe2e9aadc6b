"""--args, -A and -R, on programs whose values are known from their source."""
import platform
import re
import shutil
import subprocess

import pytest

from harness import require, require_machine

TYPES, CLASSES, STRINGS, LIBRARY = (
    f"arguments/{name}" for name in ("types.c", "classes.cpp", "strings.c", "library.c"))

# In these, @ stands for any address.
STANDARD = """\
named(count=3, name="x") = 7
integers(a=-1, b=255, c=-300, d=4294967295, e=-9223372036854775808, f=18446744073709551615) \
= -9223372036854775808
small_things(yes=true, letter='a', other='\\n') = false
paint(color=GREEN, other=7) = BLUE
floats(a=0.1, n=2, b=1e+100) = 0.2
extended(n=1, a=1.5, b=-4.0) = -2.5
pointers(p=0x1000, bytes=NULL) = 0x1001
many(a=1, b=2, c=3, d=4, e=5, f=6, g='g', x=0.5, h=-8, i="nine")
many_floats(a=1.0, b=2.0, c=3.0, d=4.0, e=5.0, f=6.0, g=7.0, h=8.0, i=9.0, n=10)
structs(s={...}, m={...}, f={...}, b={...}, e={...}, n=6, x=7.5)
in_memory(l={...}, p={...}, n=3, x=4.5)
spilled(a=1, b=2, c=3, d=4, e=5, p={...}, f=6, g=7)
only_floats(t={...}, q={...}, x=1.5, y=2.5, n=3)
nearly_floats(f={...}, u={...}, t={...}, x=4.5, n=5)
overflowing(a=1, b=2, c=3, d=4, e=5, f=6, g=7, p={...}, h=8, x=9.5)
precise(x=0.1) = 0.2
gives_large(n=11) = {...}
gives_pair(n=12) = {...}
gives_wide(n=13) = {...}
unshown(big=?, z=?, n=3, x=4.5)
variadic(n=1, ...) = 1
outer(n=20) = 42
inner(n=21) = 42
main() = 0""".splitlines()

OF_LIBC = """\
strlen("four") = 4
snprintf(@, 16, "%d", ...) = 3
strtol("123", NULL, 16) = 291
pow(2.0, 0.5) = 1.4142135623730951
getenv("NOT_SET") = NULL""".splitlines()

CHANGEABLE = """\
reduced(unused=1, fixed=5, n=30, by_address=@) = 90
constant_result(n=31) = 9
ignores(unused=32, n=33)
reassigns(a=34, b=35)""".splitlines()

OF_CLASSES = """\
Counter::Counter(this=@, start=5)
Counter::add(this=@, step=2, more=@) = 8
plain(p={...}, e={...}, d={...}, n=1, x=1.5)
pinned(d={...}, c={...}, h={...}, n=2, x=2.5)
defaulted(d={...}, n=3, x=3.5)
gives_pinned(n=4) = {...}
gives_string(text={...}, n=5) = {...}
owner(p={...}, n=6)
member(f={...}, n=7)
mode(m=Fast) = Fast
by_reference(text=@) = 3""".splitlines()


# Where the calling convention puts the values of extended and many.
LONG_DOUBLE, PLACES = {
    "x86_64": (80, """-A extended@fparg1/80%stack+1,fparg2/80%stack+3 -R variadic@retval/f80
        -A many@arg7/c,arg1%stack+2,arg9/s,arg2/i32%RCX,fparg1%xmm0,arg3/p%stack+100"""),
    "aarch64": (128, """-A extended@fparg1/128,fparg2/128%q1
        -A many@arg7/c,arg1%x7,arg9/s%stack+1,arg2/i32%W3,fparg1%v0,arg3/p%stack+100"""),
}[platform.machine()]


def traced(dprof, *arguments):
    """Each call of a new recording as `name(arguments) = result`, in the order of the returns."""
    dprof.record(*arguments)
    return replayed(dprof)


def replayed(dprof):
    calls, opened = [], []
    for line in dprof.run("replay").out.splitlines()[1:]:
        code = re.sub(r" ?/\* [^\"]* \*/$", "", line.split("| ", 1)[1].strip()).removesuffix(";")
        if code.endswith(" {"):
            opened.append(code.removesuffix(" {"))
        else:
            calls.append(opened.pop() + code[1:] if code.startswith("}") else code)
    return calls


def lacking(expected, calls, may_be_unknown=False):
    def pattern(call):
        # The odd pieces are the values that have a name, and the result.
        pieces = [re.escape(piece).replace("@", "0x[0-9a-f]+")
                  for piece in re.split(r"((?<==)[^ ,)]+|(?<== ).+)", call)]
        return "".join(rf"({piece}|\?)" if index % 2 and may_be_unknown else piece
                       for index, piece in enumerate(pieces))

    def namesakes(call):
        return [other for other in calls if other.split("(")[0] == call.split("(")[0]]

    return [(call, namesakes(call)) for call in expected
            if not any(re.fullmatch(pattern(call), other) for other in calls)]


def build_types(programs, *flags, compiler="gcc"):
    return programs.build(TYPES, "-lm", *flags, compiler=compiler)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O0 -gdwarf-4", "-O2 -gdwarf-4 -gz",
                                   "-O2 -gsplit-dwarf"])
def test_c_types(dprof, programs, compiler, flags):
    calls = traced(dprof, "--args", build_types(programs, *flags.split(), compiler=compiler))
    assert lacking(STANDARD + OF_LIBC, calls) == []
    assert lacking(CHANGEABLE, calls, may_be_unknown="-O2" in flags) == []
    assert lacking(["foreign(a=36, b=37)"], calls, may_be_unknown=True) == []
    assert any(re.match(r"reduced\(.*n=30", call) for call in calls)


def test_link_time_optimization_gives_no_wrong_value(dprof, programs):
    calls = traced(dprof, "--args", build_types(programs, "-flto"))
    made = {call.split("(")[0] for call in calls}
    expected = [call for call in STANDARD + CHANGEABLE if call.split("(")[0] in made]
    assert len(expected) > 15
    assert lacking(expected, calls, may_be_unknown=True) == []


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O0 -gdwarf-4 -fdebug-types-section"])
def test_cpp_classes(dprof, programs, compiler, flags):
    program = programs.build(CLASSES, "-std=c++17", *flags.split(), compiler=compiler)
    calls = traced(dprof, "--args", program)
    assert lacking(OF_CLASSES, calls) == []
    assert any(re.fullmatch(r"pack<.*>\((\w+=)?8, (\w+=)?9.5\)", call) for call in calls)


@pytest.mark.parametrize("level", [0, 2])
def test_rust(dprof, programs, level):
    if level:
        require_machine("x86_64", "LLVM 14's table for arm64 is wrong at this function's entry")
    program = dprof.folder / "values"
    subprocess.run([require("rustc"), "-g", f"-Copt-level={level}", "-o", program,
                    programs.sources / "arguments/values.rs"], check=True)
    (call,) = [call for call in traced(dprof, "--args", program) if "::mixed(" in call]
    known = 'n=-1, text="abc", yes=true, x=2.5' if level else "n=?, text=?, yes=?, x=?"
    assert call in [f"values::mixed({known}) = {result}" for result in "2?"]


@pytest.mark.parametrize("shares", [False, True])
def test_a_separate_debug_file(dprof, programs, shares):
    shutil.copy(build_types(programs), dprof.folder / "types")
    steps = ["objcopy --only-keep-debug types types.debug"]
    if shares:
        steps += ["cp types.debug twin.debug", "dwz -m shared.debug types.debug twin.debug"]
    for step in steps + ["objcopy --strip-all --add-gnu-debuglink=types.debug types"]:
        tool, *words = step.split()
        subprocess.run([require(tool), *words], cwd=dprof.folder, check=True)
    assert lacking(STANDARD, traced(dprof, "--args", "./types")) == []


def test_without_debug_information_only_library_calls_have_values(dprof, programs):
    result = dprof.record("--args", build_types(programs, "-g0"))
    assert "types has no debug information" in result.err
    assert lacking(["named()", *OF_LIBC], replayed(dprof)) == []


@pytest.mark.parametrize("options", ["--depth 2", "--beneath main", "--min-time 1ns"])
def test_values_pass_the_filters(dprof, programs, options):
    calls = traced(dprof, "--args", *options.split(), build_types(programs))
    assert lacking([call for call in STANDARD if "inner" not in call], calls) == []


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("clang", "-O2")])
def test_no_string_harms_the_program_or_the_terminal(dprof, programs, compiler, level):
    program = programs.build(STRINGS, level, compiler=compiler)
    assert dprof.record("--args", program).out == "unharmed\n"
    texts = ['""', '"on the stack"', r'"\"\\\n\x1b[2J\xff café"', "NULL", "0x1 <unreadable>",
             "0xffffffffffffffff <unreadable>", f'"{"a" * 128}"...', f'"{"a" * 125}end"',
             '"across"', '"aaa"...', "0x70002000 <unreadable>", '"end"',
             "0x70004000 <unreadable>", "0x70005000 <unreadable>"]
    assert [call for call in replayed(dprof) if call.startswith("show")] == [
        f"show(text={text}) = {text}" for text in texts]


def test_specs_need_no_debug_information(dprof, programs):
    options = f"""-A named@arg1/x32,arg2/s -R named@retval/i32 -A named@arg1/o32
        -A integers@arg1/i8,arg2/u8,arg3/d16,arg5 -R integers@retval/x
        -A ^floats$@fparg1/32,arg1/i32,fparg2 -R floats@retval/f32
        {PLACES} -R extended@retval/f{LONG_DOUBLE} -A pointers@arg1/p,arg2/S
        -A strlen@libc.so,arg1/s -A getenv@arg1/s,plt -A pow@libz,fparg1"""
    result = dprof.record(*options.split(), build_types(programs, "-g0"))
    assert re.findall("no traced function matches '(.*?)'", result.err) == ["pow@libz,fparg1"]
    assert "debug information" not in result.err
    calls = replayed(dprof)
    assert lacking(['named(03, "x") = 7', "floats(0.1, 2, 1e+100) = 0.2",
                    "integers(-1, 255, -300, -9223372036854775808) = 0x8000000000000000",
                    "extended(1.5, -4.0) = -2.5", "pointers(0x1000, NULL)",
                    'strlen("four")', 'getenv("NOT_SET")', "pow()", "paint()"], calls) == []
    # Only the x87 stack can tell that it holds no result.
    assert "variadic() = ?" in calls or "variadic" not in PLACES
    assert any(call.startswith("many('g', -8, \"nine\", 4, 0.5, ") for call in calls)


def test_a_pattern_alone_takes_the_types(dprof, programs):
    calls = traced(dprof, "-A", "named", "-R", "paint", "-A", "^str", "-R", "strlen",
                   build_types(programs))
    assert lacking(['named(count=3, name="x")', "paint() = BLUE", 'strlen("four") = 4', "floats()",
                    "getenv()"], calls) == []


def test_a_spec_overrides_the_types(dprof, programs):
    calls = traced(dprof, "--args", "-A", "by_reference@arg1/S", "-R", "mode@retval/x8",
                   programs.build(CLASSES, "-std=c++17"))
    assert lacking([r'by_reference("a\x00b") = 3', "mode(m=Fast) = 0xfa"], calls) == []


@pytest.mark.parametrize("options, expected", [
    ("--args", ["connect()"]),
    ("--args -P .@libown", ['connect(name="db", timeout=2.5) = 103', "helper(n=102) = 103"]),
    ("-A connect@libown", ['connect(name="db", timeout=2.5)']),
])
def test_a_library_has_its_own_types(dprof, programs, options, expected):
    library = programs.build(LIBRARY, "-DLIBRARY", "-shared", "-fPIC", name="libown.so")
    calls = traced(dprof, *options.split(), programs.build(LIBRARY, str(library)))
    assert lacking(expected, calls) == []


def test_calls_alone_put_no_data_in_the_trace(dprof, programs):
    assert all(call.endswith(("()", "]")) for call in traced(dprof, "--calls",
                                                             build_types(programs)))


@pytest.mark.parametrize("options, message", [
    ("--args --count-only", "--count-only keeps no single call"),
    ("-R f --count-only", "--count-only keeps no single call"),
    ("-A @arg1", "lacks a name"),
    ("-A f@", "a spec is empty"),
    ("-A f@arg0", "count from 1"),
    ("-A f@arg99999999999", "count from 1"),
    ("-A f@arg1/q", "format is unknown"),
    ("-A f@arg1/", "format is unknown"),
    ("-A f@arg1/i24", "no integer has that size"),
    ("-A f@arg1/s8", "leave the size out"),
    ("-A f@arg1x", "'x' is left over"),
    ("-A f@agr1/s", "names no value"),
    ("-A f@fparg1/16", "no float has that size"),
    ("-A f@fparg1/s", "takes only a size"),
    ("-A f@fparg9", "say where"),
    ("-A f@fparg1/80", "say where" if LONG_DOUBLE == 80 else "no float has that size"),
    ("-A f@arg1%rbx", "no argument is passed there"),
    ("-A f@arg1%stack+0", "no word of the stack"),
    ("-A f@retval", "give it to -R"),
    ("-R f@arg1", "give it to -A"),
    ("-R f@retval%rdi", "has its own place"),
    ("-A f@one,two", "only one can be a module"),
    ("-A f(@arg1", "not a regular expression"),
])
def test_bad_requests(dprof, options, message):
    assert message in dprof.error("record", *options.split(), "true", status=125)
