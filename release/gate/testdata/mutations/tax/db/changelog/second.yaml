databaseChangeLog:
  - changeSet:
      id: 2
      author: ann
      changes:
        - createTable: {tableName: b, columns: [{column: {name: id, type: int}}]}
