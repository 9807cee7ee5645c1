"""How this folder was written. Never run it again: the files stand for those that users keep.

released.pickle is a Greedy that knows action 1 to be the better, pickled by release 0.1.0.
"""

import json
import os
import runpy
import warnings
from pathlib import Path

import numpy as np

import graphbandit as gb

if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    saving, log = runpy.run_path("../test_saving.py"), runpy.run_path("../test_log.py")
    expected = {}
    for name in saving["PLAIN"]:
        gb.save_policy(policy := saving["trained"](name), f"{name.replace(', ', '-')}.json")
        expected[name] = saving["play"](policy, 8, seed=1)
    settings = {"policy": "squarecb", "min_probability": 0.1, "seed": 0, "log": "decisions.jsonl"}
    agent = gb.Agent(["quay", "hill"], log["FEATURES"], graph=[[1, 0], [0, 0.5]], **settings)
    pending = agent.decide({"age": 31}, available=["hill"]).id
    gb.save_policy(log["serve"](agent, 4), "agent.json")
    with open("decisions.jsonl", "a") as file:
        file.write('{"type":"decision","sess')
    agent.add_actions([7], graph=np.eye(3))
    log["serve"](agent, 4).log = None
    with warnings.catch_warnings(action="ignore"):
        value = gb.evaluate("decisions.jsonl", "quay").value
    agent.learn(pending, {"hill": 1.0})
    expected["log"] = {"pending": pending, "replayed": [4, 3, 0], "value": value}
    expected["agent"] = log["outlook"](agent)
    Path("outlook.jsonl").unlink()
    Path("expected.json").write_text(json.dumps(expected) + "\n")
