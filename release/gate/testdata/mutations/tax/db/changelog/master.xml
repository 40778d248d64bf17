<?xml version="1.1" encoding="UTF-8"?>
<databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://www.liquibase.org/xml/ns/dbchangelog http://www.liquibase.org/xml/ns/dbchangelog/dbchangelog-latest.xsd">
  <changeSet id="1" author="ann">
    <createTable tableName="a"><column name="id" type="int"/></createTable>
  </changeSet>
  <include file="second.yaml" relativeToChangelogFile="true"/>
  <include file="db/changelog/third.sql"/>
</databaseChangeLog>
