repo:
  namespace: manywing
  api: v2.0
