<?xml version="1.0" encoding="UTF-8"?>
<!-- The example's tax jar as an ark biz. It is slim: every library comes from the base. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>koupleless</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>tax</artifactId>

  <properties>
    <biz.version>1.0.0</biz.version>
    <tax.rate>0.19</tax.rate>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.example.finance</groupId>
      <artifactId>finance-domain</artifactId>
      <version>1.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.alipay.sofa.koupleless</groupId>
      <artifactId>koupleless-app-starter</artifactId>
      <version>${koupleless.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>tax-${biz.version}</finalName>
    <resources>
      <resource>
        <directory>../../biz/tax/src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compileSourceRoots>
            <root>${project.basedir}/src/main/java</root>
            <root>${project.basedir}/../../biz/tax/src/main/java</root>
          </compileSourceRoots>
        </configuration>
      </plugin>
      <plugin>
        <groupId>com.alipay.sofa</groupId>
        <artifactId>sofa-ark-maven-plugin</artifactId>
        <version>3.1.11</version>
        <executions>
          <execution>
            <goals>
              <goal>repackage</goal>
            </goals>
          </execution>
        </executions>
        <configuration>
          <skipArkExecutable>true</skipArkExecutable>
          <outputDirectory>${project.build.directory}</outputDirectory>
          <bizName>tax</bizName>
          <bizVersion>${biz.version}</bizVersion>
          <webContextPath>tax</webContextPath>
          <!-- It sees only the libraries above, and so sets up neither JPA nor security. -->
          <declaredMode>true</declaredMode>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
