apiVersion: skill.ooder.net/v1
kind: Skill
metadata:
  id: codegen:compile
  name: Compile
  version: 1.0.0
  description: Compiles a workspace, and gives its errors by file, line and column.
spec:
  capabilities: [compile, diagnostics]
  dependencies: [{id: java}]
  operation: compile
