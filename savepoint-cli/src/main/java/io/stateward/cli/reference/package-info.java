/// The command reference, man pages and shell completion, all generated from picocli's command
/// model by [ReferenceGenerator].
@NullMarked
package io.stateward.cli.reference;

import org.jspecify.annotations.NullMarked;
