"""Secrets for tests, put together at run time so that no file looks as if it held a real one."""

import random
import string


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "7" + "".join(random.Random(length).choices(alphabet, k=length - 1))


def key_block(kind="RSA", line_end="\n"):
    edge = "-----{} " + kind + " PRIVATE " + "KEY-----"
    return line_end.join([edge.format("BEGIN"), noise(64), noise(65)[:64], noise(22) + "==", edge.format("END")])


KEYS = {
    "anthropic": "sk-" + "ant-api03-" + noise(93) + "AA",
    "openai": "sk-" + "proj-" + noise(120),
    "openrouter": "sk-" + "or-v1-" + noise(64, "0123456789abcdef"),
    "github": "gh" + "p_" + noise(36),
    "github fine-grained": "github_" + "pat_" + noise(22) + "_" + noise(59),
    "gitlab": "gl" + "pat-" + noise(20),
    "slack": "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24),
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase),
    "google": "AI" + "za" + noise(35),
    "stripe": "sk" + "_live_" + noise(25),
    "hugging face": "hf" + "_" + noise(34),
    "npm": "npm" + "_" + noise(37),
    "jwt": "ey" + "J" + noise(30) + ".ey" + "J" + noise(80) + "." + noise(43),
}
