verdict: InSync
