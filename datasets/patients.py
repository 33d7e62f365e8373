#!/usr/bin/python3
"""Writes patients.csv and new-patients.csv: synthetic tables with gaps, categories, free text and a leak."""

import csv
import math
import random

SIGNS = ["some pain", "little sleep", "a good appetite", "no fever", "short breath", "a dry cough"]


def patient(number: int, rng: random.Random) -> dict[str, object]:
    age = rng.randint(20, 90)
    marker = rng.lognormvariate(0, 1.5)
    signs = rng.sample(SIGNS, 3)
    risk = (age - 65) / 15 + math.log(marker) + 2 * ("short breath" in signs) - 1
    relapsed = rng.random() < 1 / (1 + math.exp(-risk))
    return {
        "patient_id": 1000 + number,
        "age": age,
        "marker": f"{marker:.2f}" if rng.random() < 0.8 else "",
        "ward": rng.choice(["east", "north", "west"]),
        "note": f"Reports {signs[0]} with {signs[1]} and {signs[2]}",
        "followup": "needed" if relapsed else "none",
        "Relapsed": int(relapsed),
    }


def write(name: str, rows: list[dict[str, object]], columns: list[str]) -> None:
    with open(name, "w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    print(f"Wrote {name}")


def main() -> None:
    rng = random.Random(1)
    known = [patient(number, rng) for number in range(1500)]
    write("patients.csv", known, list(known[0]))
    new = [patient(number, rng) | {"bed": number % 7} for number in range(1500, 1503)]
    new[2]["ward"] = "south"
    write("new-patients.csv", new, ["note", "ward", "bed", "marker", "age", "patient_id"])


if __name__ == "__main__":
    main()
