"""Small seeded tables, and the public data sets that several tests share."""

import random

# The paper's ten small sets under DENDRIX_SHARED/data/uci, with the flags that each needs.
SMALL_SETS = {
    "mammographic_masses.data": ["--normal", "0"],
    "pima-indians-diabetes.data": ["--normal", "0"],
    "transfusion.data": ["--normal", "0"],
    "breast-cancer-wisconsin.data": ["--normal", "2", "--ignore", "1"],
    "ionosphere.data": ["--normal", "g"],
    "bupa.data": ["--normal", "1"],
    "haberman.data": ["--normal", "1"],
    "heart.dat": ["--normal", "1"],
    "sonar.all-data": ["--normal", "R"],
    "spambase.data": ["--normal", "0"],
}
INTRUSION_SETS = {
    "kdd99": ("kddcup.data_10_percent.gz", "corrected.gz", 311029),
    "unsw-nb15": (
        "UNSW_NB15_training-set.sample-10pct.csv.gz",
        "UNSW_NB15_testing-set.csv.gz",
        82332,
    ),
}


def write_table(path, header, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


def write_flows(path, rows=600, seed=1):
    """Numbers, a category and missing values, with a label that they predict in part."""
    draw = random.Random(seed)
    table = []
    for _ in range(rows):
        attack = draw.random() < 0.35
        table.append(
            [
                round(draw.gauss(5 + 2 * attack, 1), 3),
                "" if draw.random() < 0.05 else round(draw.gauss(3 - attack, 1), 3),
                draw.choice(["tcp", "udp", "icmp"] if attack else ["tcp", "tcp", "udp"]),
                draw.randrange(10),
                round(draw.expovariate(1 + attack), 4),
                round(draw.random(), 2),
                draw.choice(["scan", "flood"]) if attack else "normal",
            ]
        )
    return write_table(path, ["size", "rate", "proto", "hops", "gap", "noise", "label"], table)
