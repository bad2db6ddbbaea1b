<?xml version="1.0" encoding="UTF-8"?>
<!-- A project that uses the libraries. LibrariesIT runs the programs in this directory on the class
     path of each profile. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>consumer</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>io.stateward</groupId>
      <artifactId>stateward-snapshot</artifactId>
      <version>${stateward.version}</version>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>local</id>
    </profile>
    <profile>
      <id>hadoop</id>
      <dependencies>
        <dependency>
          <groupId>io.stateward</groupId>
          <artifactId>stateward-snapshot-hadoop</artifactId>
          <version>${stateward.version}</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>sql</id>
      <dependencies>
        <dependency>
          <groupId>io.stateward</groupId>
          <artifactId>stateward-snapshot-sql</artifactId>
          <version>${stateward.version}</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>store</id>
      <dependencies>
        <dependency>
          <groupId>io.stateward</groupId>
          <artifactId>stateward-state-core</artifactId>
          <version>${stateward.version}</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>all</id>
      <dependencies>
        <dependency>
          <groupId>io.stateward</groupId>
          <artifactId>stateward-savepoint-cli</artifactId>
          <version>${stateward.version}</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
