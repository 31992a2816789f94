"""A client of the Jupyter kernel, for the tests."""

import base64
import struct
import zlib

from jupyter_client.manager import start_new_kernel

PATIENCE = 120


class Kernel:
    def __enter__(self):
        self.manager, self.client = start_new_kernel(kernel_name="ferry", startup_timeout=PATIENCE)
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel()

    def published(self, request):
        """The messages on IOPub for the request, between busy and idle."""
        messages = []
        while not messages or messages[-1] != ("status", {"execution_state": "idle"}):
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request:
                messages.append((message["msg_type"], message["content"]))
        assert messages[0] == ("status", {"execution_state": "busy"}), messages
        return messages[1:-1]

    def reply(self, request):
        while True:
            message = self.client.get_shell_msg(timeout=PATIENCE)
            if message["parent_header"]["msg_id"] == request:
                return message["content"]

    def finish(self, request):
        """The reply, and what the cell shows, as pairs of a kind and its content."""
        shown = []
        for kind, content in self.published(request):
            if kind == "stream" and shown and shown[-1][0] == content["name"]:
                shown[-1] = (content["name"], shown[-1][1] + content["text"])
            elif kind == "stream":
                shown.append((content["name"], content["text"]))
            elif kind == "error":
                shown.append((kind, "\n".join(content["traceback"])))
            elif kind == "display_data":
                shown.append(("image", rows_of(base64.b64decode(content["data"]["image/png"]))))
            elif kind == "execute_result":
                shown.append(("value", content["data"]["text/plain"]))
        return self.reply(request), shown

    def run(self, code):
        """The status, and what the cell shows."""
        reply, shown = self.finish(self.client.execute(code, allow_stdin=False))
        return reply["status"], shown


def rows_of(png):
    width, height = struct.unpack(">II", png[16:24])
    (length,) = struct.unpack(">I", png[33:37])
    data = zlib.decompress(png[41 : 41 + length])
    assert len(data) == height * (1 + 3 * width)
    return [data[row * (1 + 3 * width) + 1 :][: 3 * width] for row in range(height)]
