<?xml version="1.0" encoding="UTF-8"?>
<!-- This directory is built inside a copy of examples/finance. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>koupleless</artifactId>
  <packaging>pom</packaging>

  <modules>
    <module>../platform</module>
    <module>../domain</module>
    <module>../biz/expenses</module>
    <module>base</module>
    <module>module</module>
  </modules>

  <properties>
    <koupleless.version>2.1.3</koupleless.version>
    <!-- The one that this release of Koupleless is built on. The web plugin must match it. -->
    <sofa.ark.version>3.1.4</sofa.ark.version>
  </properties>
</project>
