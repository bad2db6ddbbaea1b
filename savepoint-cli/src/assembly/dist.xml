<?xml version="1.0" encoding="UTF-8"?>
<!-- The directory that bin/stateward runs from in a checkout. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>dist</id>
  <formats>
    <format>dir</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <componentDescriptors>
    <componentDescriptor>command.xml</componentDescriptor>
  </componentDescriptors>
</assembly>
