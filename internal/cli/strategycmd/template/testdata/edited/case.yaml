verdict: Drifted
paths: [/data/theme]
