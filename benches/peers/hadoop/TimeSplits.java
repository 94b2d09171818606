import java.io.IOException;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/** TimeSplits INVENTORY text|combine MAXSIZE CALLS: prints the count and the seconds of each call of getSplits. */
public final class TimeSplits {
  private TimeSplits() {}

  public static void main(String[] args) throws IOException {
    InventoryFileSystem.load(args[0]);
    Configuration conf = new Configuration();
    conf.set("fs.inventory.impl", InventoryFileSystem.class.getName());
    conf.set(FileInputFormat.INPUT_DIR, InventoryFileSystem.ROOT);
    conf.setBoolean(FileInputFormat.INPUT_DIR_RECURSIVE, true);
    conf.set(FileInputFormat.SPLIT_MAXSIZE, args[2]);
    for (int call = 0; call < Integer.parseInt(args[3]); call++) {
      FileInputFormat<?, ?> format = args[1].equals("combine") ? new CombineTextInputFormat() : new TextInputFormat();
      long start = System.nanoTime();
      int count = format.getSplits(Job.getInstance(conf)).size();
      System.out.printf(Locale.ROOT, "%d %.4f%n", count, (System.nanoTime() - start) / 1e9);
    }
  }
}
