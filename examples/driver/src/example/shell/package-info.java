/** A small task driver, to copy from. */
@NullMarked
package example.shell;

import org.jspecify.annotations.NullMarked;
