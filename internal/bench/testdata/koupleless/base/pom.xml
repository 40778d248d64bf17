<?xml version="1.0" encoding="UTF-8"?>
<!-- All of the example except the tax jar. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>koupleless</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>base</artifactId>

  <dependencies>
    <!-- Only for its libraries: its jar is a launcher, so its sources are compiled again below. -->
    <dependency>
      <groupId>com.example</groupId>
      <artifactId>platform</artifactId>
      <version>1.0.0</version>
      <type>pom</type>
    </dependency>
    <dependency>
      <groupId>com.example.finance</groupId>
      <artifactId>finance-domain</artifactId>
      <version>1.0.0</version>
    </dependency>
    <dependency>
      <groupId>com.example.finance.biz</groupId>
      <artifactId>expenses</artifactId>
      <version>1.0.0</version>
    </dependency>
    <dependency>
      <groupId>com.alipay.sofa.koupleless</groupId>
      <artifactId>koupleless-base-starter</artifactId>
      <version>${koupleless.version}</version>
    </dependency>
    <!-- Modules share the base's Tomcat, and so need not start one. -->
    <dependency>
      <groupId>com.alipay.sofa</groupId>
      <artifactId>web-ark-plugin</artifactId>
      <version>${sofa.ark.version}</version>
    </dependency>
  </dependencies>

  <build>
    <finalName>base</finalName>
    <sourceDirectory>../../platform/src/main/java</sourceDirectory>
    <resources>
      <resource>
        <directory>../../platform/src/main/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
        <configuration>
          <!-- Ark cannot read the nested jars of the newer launcher. -->
          <loaderImplementation>CLASSIC</loaderImplementation>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
