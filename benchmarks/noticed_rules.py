"""Measures how well lasting instructions are noticed: `python -m benchmarks.noticed_rules PROMPTS.jsonl`.

Each line of the file has a prompt's `text`, and `rule`: whether it states a lasting rule.
"""

import argparse
import json
import time
from pathlib import Path

from continuity.analysis.rules.noticing import lasting_instructions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path)
    parser.add_argument("--show", action="store_true", help="print each prompt that was noticed or missed")
    arguments = parser.parse_args()
    prompts = [json.loads(line) for line in arguments.prompts.read_text(encoding="utf-8").splitlines() if line]

    lasting_instructions("")  # compiles the cues
    started = time.process_time()
    judged = [(each["text"], each["rule"], lasting_instructions(each["text"])) for each in prompts]
    seconds = time.process_time() - started

    rules = sum(is_rule for _, is_rule, _ in judged)
    noticed = [is_rule for _, is_rule, spans in judged if spans]
    print(f"{len(prompts)} prompts, of which {rules} state a rule; {1000 * seconds / len(prompts):.2f} ms of CPU each")
    for name, whole in (("precision", len(noticed)), ("recall", rules)):
        print(f"{name}: {sum(noticed)} of {whole}" + (f", {sum(noticed) / whole:.2f}" if whole else ""))
    for text, is_rule, spans in judged if arguments.show else ():
        if is_rule or spans:
            verdict = "missed" if not spans else "right" if is_rule else "false"
            print(f"{verdict:7}{' | '.join(text[start:end] for start, end in spans) or text[:200]!r}")


if __name__ == "__main__":
    main()
