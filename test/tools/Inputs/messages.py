"""Checks the Jupyter kernel against the messaging specification. It writes in the current folder."""

import os
from pathlib import Path

from kernel import PATIENCE, Kernel


def counting():
    def execute(code, **options):
        request = client.execute(code, **options)
        return kernel.published(request), kernel.reply(request)

    def reply(count):
        return {"status": "ok", "execution_count": count, "payload": [], "user_expressions": {}}

    def result(text, count):
        return "execute_result", {
            "execution_count": count,
            "data": {"text/plain": text},
            "metadata": {},
        }

    def echo(code, count):
        return "execute_input", {"code": code, "execution_count": count}

    assert execute("", silent=True) == ([], reply(0))
    assert execute("6 * 7") == ([echo("6 * 7", 1), result("42", 1)], reply(1))
    noisy = 'unsigned char dot[3]; int quiet = 5; puts("a"); ferry::show_image(dot, 1, 1); 1 / 0.'
    assert execute("#warning hush\n" + noisy, silent=True) == ([], reply(1))
    shown, failed = execute("nonsense", silent=True)
    assert (shown, failed["status"], failed["execution_count"]) == ([], "error", 1)
    assert execute("quiet", store_history=False) == ([echo("quiet", 1), result("5", 1)], reply(1))
    assert execute("quiet + 1") == ([echo("quiet + 1", 2), result("6", 2)], reply(2))

    [_, (kind, error)], failed = execute("#warning first\nint lost = nonsense;")
    assert kind == "error" and failed == {"status": "error", "execution_count": 3, **error}
    assert (error["ename"], error["evalue"]) == ("error", "use of undeclared identifier 'nonsense'")
    assert any(line.startswith("cell 3:2:12: error: ") for line in error["traceback"]), error


def history():
    def ask(kind, **options):
        return kernel.reply(client.history(hist_access_type=kind, **options))["history"]

    kernel.run("6 * 7")
    assert ask("range", start=1, stop=3) == [[1, 1, "6 * 7"], [1, 2, "quiet + 1"]]
    assert ask("tail", n=1, output=True) == [[1, 4, ["6 * 7", None]]]
    assert ask("search", pattern="6*") == [[1, 1, "6 * 7"], [1, 4, "6 * 7"]]
    assert ask("search", pattern="6*", unique=True) == [[1, 4, "6 * 7"]]


def output():
    run = kernel.run
    assert run('#include <iostream>\n__global__ void k() { printf("device\\n"); }') == ("ok", [])
    assert run(
        'puts("one"); std::cerr << "two\\n"; k<<<1, 1>>>(); cudaDeviceSynchronize();'
        'std::cout << "€\\n"; k<<<1, 1>>>();'
    ) == ("ok", [("stdout", "one\ntwo\ndevice\n€\ndevice\n")])
    assert run('for (int i = 0; i < 100000; ++i) printf("€");')[1] == [("stdout", "€" * 100000)]
    assert run('printf("\\xff");')[1] == [("stdout", "\ufffd")]
    assert run('printf("abc")')[1] == [("stdout", "abc"), ("value", "3")]
    assert run("k<<<1, 1>>>(); 1")[1] == [("stdout", "device\n"), ("value", "1")]

    status, [(kind, text)] = run("#warning careful")
    assert (status, kind) == ("ok", "stderr") and "warning: careful" in text

    assert run(
        "unsigned char pixels[] = {1, 2, 3, 4, 5, 6};\n"
        'puts("before"); ferry::show_image(pixels, 1, 2); puts("after");'
    )[1] == [("stdout", "before\n"), ("image", [b"\1\2\3", b"\4\5\6"]), ("stdout", "after\n")]


def expressions():
    wanted = {"good": 'puts("hidden"), given + 1', "bad": "nonsense"}
    reply, shown = kernel.finish(client.execute("int given = 8;", user_expressions=wanted))
    good, bad = (reply["user_expressions"][name] for name in wanted)
    assert (reply["status"], shown) == ("ok", [])
    assert good == {"status": "ok", "data": {"text/plain": "9"}, "metadata": {}}
    assert bad["status"] == "error" and "nonsense" in bad["evalue"] and bad["traceback"]
    kernel.finish(client.execute("nonsense", user_expressions={"effect": "++given"}))
    assert kernel.run("given") == ("ok", [("value", "8")])


def introspection():
    found = kernel.reply(client.complete('puts("€"); pixe + 1', 15))
    assert (found["matches"], found["cursor_start"], found["cursor_end"]) == (["pixels"], 11, 15)
    assert "cout" in kernel.reply(client.complete("std::co"))["matches"]

    found = kernel.reply(client.inspect('puts("😀€€€€€"); given + pixels[0]', 18))
    assert found["found"] and "int given" in found["data"]["text/plain"], found
    nothing = {"status": "ok", "found": False, "data": {}, "metadata": {}}
    assert kernel.reply(client.inspect("nonsense", 3)) == nothing

    assert kernel.reply(client.is_complete("int x;")) == {"status": "complete"}
    for code, indent in ("void f() {", "  "), ("{\n  if (1) {\n", "    "), ("{\n  f();", "  "):
        assert kernel.reply(client.is_complete(code)) == {"status": "incomplete", "indent": indent}

    info = kernel.reply(client.kernel_info())
    assert (info["status"], info["implementation"]) == ("ok", "ferry")
    assert info["language_info"]["version"] == "20" and all(info["language_info"].values())


def ask_for_input(code):
    request = client.execute(code, allow_stdin=True)
    assert client.get_stdin_msg(timeout=PATIENCE)["content"] == {"prompt": "", "password": False}
    return request


def wait_for_output(text):
    seen = ""
    while text not in seen:
        seen += client.get_iopub_msg(timeout=PATIENCE)["content"].get("text", "")


def standard_input():
    request = ask_for_input('int a, b; printf("Two numbers: "); scanf("%d%d", &a, &b); a + b')
    client.input("40")
    client.get_stdin_msg(timeout=PATIENCE)
    client.input("2")
    assert kernel.finish(request)[1] == [("stdout", "Two numbers: "), ("value", "42")]

    assert kernel.run('scanf("%d", &a)') == ("ok", [("value", "-1")])
    request = ask_for_input('std::string word; printf("Word: "); std::cin >> word;')
    wait_for_output("Word: ")
    client.input("größe")
    assert kernel.reply(request)["status"] == "ok"
    assert kernel.run("word.size()") == ("ok", [("value", "7")])

    request = ask_for_input('scanf("%d", &a)')
    client.input("\4")
    assert kernel.finish(request)[1] == [("value", "-1")]


def interrupts():
    kernel.manager.interrupt_kernel()
    assert kernel.run("1") == ("ok", [("value", "1")])

    request = client.execute('for (puts("looping");;) clock();')
    wait_for_output("looping")
    kernel.manager.interrupt_kernel()
    assert kernel.reply(request)["status"] == "error"

    request = ask_for_input("getchar()")
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request)[0]["status"] == "error"
    client.input("too late")
    assert kernel.run("1") == ("ok", [("value", "1")])
    request = ask_for_input("getchar()")
    client.input("A")
    assert kernel.finish(request)[1] == [("value", "65")]


def crashes():
    for code in "abort();", "exit(1);", "exit(0);":
        status, [(kind, text)] = kernel.run(code)
        assert (status, kind) == ("error", "error") and "error: " in text, text
        assert kernel.run("k<<<1, 1>>>();") == ("ok", [("stdout", "device\n")])


def queue():
    for stop, status, shown in (True, "aborted", []), (False, "ok", [("value", "1")]):
        # The cell fails only after the later requests have been sent.
        failing = client.execute('scanf(" %*d"); abort();', allow_stdin=True, stop_on_error=stop)
        later, other = client.execute("1"), client.is_complete("1")
        client.get_stdin_msg(timeout=PATIENCE)
        client.input("1")
        assert kernel.finish(failing)[0]["status"] == "error"
        reply, got = kernel.finish(later)
        assert (reply["status"], got) == (status, shown)
        assert kernel.reply(other) == {"status": "complete"}


def shutdown():
    assert kernel.run('fputs("flushed", fopen("last-words", "w"));') == ("ok", [])
    client.shutdown()
    assert client.get_control_msg(timeout=PATIENCE)["content"] == {"status": "ok", "restart": False}
    assert kernel.manager.provisioner.process.wait(PATIENCE) == 0
    assert Path("last-words").read_text() == "flushed"


os.environ["FERRY_KERNEL_OPTIONS"] += " -std=c++20"
with Kernel() as kernel:
    client = kernel.client
    counting()
    history()
    output()
    expressions()
    introspection()
    standard_input()
    interrupts()
    crashes()
    queue()
    shutdown()
