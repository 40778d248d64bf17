apiVersion: skill.ooder.net/v1
kind: Skill
metadata:
  id: codegen:deploy
  name: Deploy
  version: 1.0.0
  description: Builds a workspace's jars, and carries them through guardrails, gate and approval into service.
spec:
  capabilities: [deploy]
  dependencies: [{id: "codegen:package", version: ">= 1"}]
  operation: deploy
  parameters:
    - {name: module, description: "Only this Maven module, and those that it needs", args: [-pl, "{{module}}", -am]}
    - {name: release, description: "The id of the release; made from the time if left out"}
