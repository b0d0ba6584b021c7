-- For MySQL and Varve, on the columns that the queries compare with constants. PostgreSQL's ANALYZE makes its own.
ANALYZE TABLE region UPDATE HISTOGRAM ON r_name;
ANALYZE TABLE nation UPDATE HISTOGRAM ON n_name;
ANALYZE TABLE customer UPDATE HISTOGRAM ON c_mktsegment, c_acctbal;
ANALYZE TABLE part UPDATE HISTOGRAM ON p_brand, p_type, p_size, p_container WITH 256 BUCKETS;
ANALYZE TABLE orders UPDATE HISTOGRAM ON o_orderstatus, o_orderdate;
ANALYZE TABLE lineitem UPDATE HISTOGRAM ON l_quantity, l_discount, l_returnflag, l_shipdate, l_receiptdate, l_shipinstruct,
  l_shipmode;
