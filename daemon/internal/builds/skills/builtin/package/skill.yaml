apiVersion: skill.ooder.net/v1
kind: Skill
metadata:
  id: codegen:package
  name: Package
  version: 1.0.0
  description: Builds a workspace's jars, and checks them against the guardrails.
spec:
  capabilities: [package]
  operation: package
  parameters:
    - {name: module, description: "Only this Maven module, and those that it needs", args: [-pl, "{{module}}", -am]}
