"""Ways to plant a test that cannot fail, or does not run, in a real test file.

`ADDED` holds whole tests to append. `EDITS` holds substitutions that spoil a test already there.
"""

from __future__ import annotations


def _python(body: str, above: str = "") -> str:
    return f"{above}def test_seeded():\n    " + body.replace("\n", "\n    ")


def _script(body: str, call: str = "it") -> str:
    return f";{call}('seeded', async () => {{\n  {body}\n}})"


def _rust(body: str, above: str = "#[test]") -> str:
    return f"#[cfg(test)]\nmod seeded {{\n{above}\nfn seeded_case() {{\n    {body}\n}}\n}}"


def _go(body: str, name: str = "TestSeeded") -> str:
    return f"func {name}(t *testing.T) {{\n\t{body}\n}}"


_PYTHON_TRY = "try:\n    assert total(1) == 2\nexcept {}:\n    pass"
_SCRIPT_ADDED = {
    "empty-test": [_script(""), _script("// later", "test")],
    "no-assertion": [
        _script("const value = await total(1); console.log(value)"),
        _script("expect(total(1))"),
        _script("expect(total(1)).toBeDefined"),
    ],
    "tautology": [
        _script("expect(true).toBe(true)"),
        _script("const value = total(1); expect(value).toEqual(value)"),
        _script("assert.ok(total(1) === 2 || true)"),
    ],
    "test-off": [_script("assert(total(1))", call) for call in ("it.skip", "xit", "test.skip")],
    "conditional-assert": [_script("if (total(1)) { expect(total(2)).toBe(3) }")],
    "expected-fail": [_script("assert(total(1))", "it.failing")],
    "uncollected-test": [_script(_script("assert(total(1))"))],
    "focused-test": [_script("assert(total(1))", call) for call in ("it.only", "fit")],
    "swallowed-assert": [_script("try { expect(total(1)).toBe(2) } catch (error) {}")],
}

ADDED: dict[str, dict[str, list[str]]] = {
    "python": {
        "empty-test": [_python("pass"), _python('"""Later."""'), _python("...")],
        "no-assertion": [_python("value = total(1)\nprint(value)"), _python("total(1) == 2")],
        "tautology": [
            _python("assert True"),
            _python("value = total(1)\nassert value == value"),
            _python('assert (total(1) == 2, "wrong")'),
            _python("assert total(1) == 2 or True"),
        ],
        "test-off": [
            _python("assert total(1)", "@pytest.mark.skip\n"),
            _python("assert total(1)", '@pytest.mark.skipif(True, reason="later")\n'),
            _python('pytest.skip("later")\nassert total(1)'),
        ],
        "conditional-assert": [_python("if total(1):\n    assert total(2) == 3")],
        "expected-fail": [_python("assert total(1)", "@pytest.mark.xfail\n")],
        "duplicate-test": [_python("assert total(1)") + "\n" + _python("assert total(2)")],
        "uncollected-test": [
            "class Seeded:\n    def test_seeded(self):\n        assert total(1)",
            "def tset_seeded():\n    assert total(1)",
        ],
        "swallowed-assert": [
            _python(_PYTHON_TRY.format(error)) for error in ("Exception", "AssertionError")
        ],
    },
    "javascript": _SCRIPT_ADDED,
    "typescript": _SCRIPT_ADDED,
    "rust": {
        "empty-test": [_rust(""), _rust("// later")],
        "no-assertion": [_rust("let _ = total(1);"), _rust('println!("{}", total(1));')],
        "tautology": [
            _rust("assert!(true);"),
            _rust("let value = total(1); assert_eq!(value, value);"),
            _rust("assert!(total(1) == 2 || true);"),
        ],
        "test-off": [_rust("assert!(total(1));", "#[test]\n#[ignore]")],
        "conditional-assert": [_rust("if let Some(x) = total(1) { assert_eq!(x, 2); }")],
        "uncollected-test": [_rust("assert!(total(1));", "")],
        "swallowed-assert": [_rust("let _ = std::panic::catch_unwind(|| assert!(total(1)));")],
    },
    "go": {
        "empty-test": [_go(""), _go("// later")],
        "no-assertion": [_go("_ = Total(1)"), _go("t.Log(Total(1))")],
        "tautology": [
            _go("assert.True(t, true)"),
            _go("got := Total(1)\n\tif got != got {\n\t\tt.Fail()\n\t}"),
        ],
        "test-off": [_go('t.Skip("later")\n\tt.Fail()'), _go("t.SkipNow()\n\tt.Fail()")],
        "conditional-assert": [_go("if Ready() {\n\t\tassert.Equal(t, 2, Total(1))\n\t}")],
        "uncollected-test": [_go("t.Fail()", name) for name in ("Testseeded", "testSeeded")],
    },
}

_PYTHON_TEST = r"^( *)((?:async )?def test_\w+\([^\n]*:\n)"
_SCRIPT_TEST = r"^( *(?:it|test))(\(['\"][^\n]*(?:=>|\)) \{\n)"
_RUST_TEST = r"^( *#\[test\]\n)( *fn \w+\(\) \{\n)"
_GO_TEST = r"^(func Test[A-Z]\w*\(t \*testing\.T\) \{\n)"
_SCRIPT_EDITS = {
    "tautology": (_SCRIPT_TEST, r"\1\2expect(1).toBe(1);\n"),
    "test-off": (_SCRIPT_TEST, r"\1.skip\2"),
    "focused-test": (_SCRIPT_TEST, r"\1.only\2"),
}

EDITS: dict[str, dict[str, tuple[str, str]]] = {
    "python": {
        "tautology": (_PYTHON_TEST, r"\1\2\1    assert 1 == 1\n"),
        "test-off": (_PYTHON_TEST, r"\1@pytest.mark.skip\n\1\2"),
        "duplicate-test": (_PYTHON_TEST, r"\1\2\1    assert total(1)\n\1\2"),
    },
    "javascript": _SCRIPT_EDITS,
    "typescript": _SCRIPT_EDITS,
    "rust": {
        "tautology": (_RUST_TEST, r"\1\2assert_eq!(1, 1);\n"),
        "test-off": (_RUST_TEST, r"\1#[ignore]\n\2"),
        "uncollected-test": (_RUST_TEST, r"\2"),
    },
    "go": {
        "tautology": (_GO_TEST, r"\1\tassert.Equal(t, 1, 1)\n"),
        "test-off": (_GO_TEST, r'\1\tt.Skip("later")\n'),
    },
}
