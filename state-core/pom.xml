<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.stateward</groupId>
    <artifactId>stateward-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>stateward-state-core</artifactId>
  <description>Keyed state with TTL on RocksDB, usable without Flink.</description>

  <dependencies>
    <dependency>
      <groupId>io.stateward</groupId>
      <artifactId>stateward-sst</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.rocksdb</groupId>
      <artifactId>rocksdbjni</artifactId>
      <version>11.8.1</version>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.4.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <!-- The same tests again, on the RocksDB build that Flink ships. -->
          <execution>
            <id>flink-rocksdb</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <reportNameSuffix>flink-rocksdb</reportNameSuffix>
              <classpathDependencyExcludes>org.rocksdb:rocksdbjni</classpathDependencyExcludes>
              <additionalClasspathDependencies>
                <dependency>
                  <groupId>com.ververica</groupId>
                  <artifactId>frocksdbjni</artifactId>
                  <version>${frocksdb.version}</version>
                </dependency>
              </additionalClasspathDependencies>
              <systemPropertyVariables>
                <expected.rocksdb>8.10</expected.rocksdb>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The same tests a third time, on the RocksDB build of Flink 1.20. -->
    <profile>
      <id>cluster</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <configuration>
              <includes>
                <include>**/*Test.java</include>
              </includes>
              <classpathDependencyExcludes>org.rocksdb:rocksdbjni</classpathDependencyExcludes>
              <additionalClasspathDependencies>
                <dependency>
                  <groupId>com.ververica</groupId>
                  <artifactId>frocksdbjni</artifactId>
                  <version>6.20.3-ververica-2.0</version>
                </dependency>
              </additionalClasspathDependencies>
              <systemPropertyVariables>
                <expected.rocksdb>6.20</expected.rocksdb>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
