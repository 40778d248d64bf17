apiVersion: skill.ooder.net/v1
kind: Skill
metadata:
  id: codegen:generate
  name: Generate
  version: 1.0.0
  description: Runs the project's generate command, or Maven's generate-sources.
spec:
  capabilities: [generate]
  operation: generate
