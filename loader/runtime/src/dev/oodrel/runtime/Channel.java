package dev.oodrel.runtime;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.util.TreeSet;

/**
 * Facts go to a file without a name, and commands come through a pipe. Both are reached through
 * /proc/PID/fd, so only by the JVM's own user and root, and they outlast any keeper.
 */
final class Channel {

    static volatile Report facts;

    /** Kept open, or the pipe would end whenever no keeper holds it. */
    private static Pipe commands;

    private Channel() {}

    /** Returns false if the runtime was named twice on the command line. */
    static synchronized boolean open() throws IOException {
        if (facts != null) {
            return false;
        }
        facts = new Report("oodrel-facts-");
        report("protocol", 1);
        return true;
    }

    static void report(Object... namesAndValues) {
        if (facts != null) {
            facts.add(namesAndValues);
        }
    }

    /** Says that the runtime cannot do its part, so that oodrel does not count on it. */
    static void problem(String doing, Throwable cause) {
        report("problem", doing + ": " + cause);
    }

    static synchronized void listen() throws IOException {
        if (commands != null) {
            return;
        }
        // The first pipe of a JVM also opens descriptors of the JDK's own.
        Pipe first = Pipe.open();
        TreeSet<Integer> before = descriptors("pipe:");
        commands = Pipe.open();
        TreeSet<Integer> made = descriptors("pipe:");
        made.removeAll(before);
        first.source().close();
        first.sink().close();
        daemon("oodrel-commands", Channel::obey);
        // A thread that waits in a system call delays the JVM's exit by 300 ms.
        Runtime.getRuntime().addShutdownHook(new Thread(Channel::stopListening));
        report("commands", made.first());
    }

    /** Lists those that lead to something with this text in its name. */
    static TreeSet<Integer> descriptors(String text) {
        TreeSet<Integer> found = new TreeSet<>();
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                if (Files.readSymbolicLink(descriptor.toPath()).toString().contains(text)) {
                    found.add(Integer.valueOf(descriptor.getName()));
                }
            } catch (IOException closedSince) {
                // The listing's own descriptor is one of these.
            }
        }
        return found;
    }

    private static void obey() {
        BufferedReader lines = new BufferedReader(Channels.newReader(commands.source(), "UTF-8"));
        try {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                obey(line.split(" ", -1));
            }
        } catch (IOException closed) {
            // The JVM is exiting.
        }
    }

    private static void obey(String[] words) {
        try {
            if (words[0].equals("bind")) {
                Binds.answer(Integer.parseInt(words[1]), words[2], words[3]);
            } else if (words[0].equals("client")) {
                Clients.expect(words[1], words[2], Integer.parseInt(words[3]));
            } else if (words[0].equals("traffic")) {
                Drain.want(Long.parseLong(words[1]), words[2]);
            } else if (words[0].equals("work")) {
                WorkOrders.want(
                        Long.parseLong(words[1]), words[2].equals("run"), Long.parseLong(words[3]));
            } else if (words[0].equals("reload")) {
                daemon("oodrel-reload", () -> Generations.obey(words));
            }
        } catch (IOException | RuntimeException e) {
            problem("obeying " + words[0], e);
        }
    }

    private static void stopListening() {
        try {
            commands.source().close();
        } catch (IOException e) {
            // The exit closes it.
        }
    }

    static void daemon(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
    }
}
