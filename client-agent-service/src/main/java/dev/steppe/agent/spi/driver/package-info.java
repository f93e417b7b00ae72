/** How the agent calls a driver with a deadline. The interface itself is in the driver-api module. */
@NullMarked
package dev.steppe.agent.spi.driver;

import org.jspecify.annotations.NullMarked;
