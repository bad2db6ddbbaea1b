/// The picocli mixins that several commands share. Each converts its flags to library objects.
@NullMarked
package io.stateward.cli.options;

import org.jspecify.annotations.NullMarked;
