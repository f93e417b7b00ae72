/** What a driver does for a task, and what it is told. {@link dev.steppe.driver.TaskDriver} is the place to start. */
@NullMarked
package dev.steppe.driver;

import org.jspecify.annotations.NullMarked;
