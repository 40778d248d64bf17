apiVersion: skill.ooder.net/v1
kind: Skill
metadata:
  id: codegen:debug
  name: Debug
  version: 1.0.0
  description: Starts the application in the sandbox, with a workspace's jars and mock=true.
spec:
  capabilities: [debug, run]
  dependencies: [{id: "codegen:package", version: ">= 1"}, {id: java}]
  operation: debug
