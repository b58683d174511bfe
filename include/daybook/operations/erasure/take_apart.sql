create temp table image_as_text ({columns}) on commit drop;
create temp table {as_text} on commit drop as
select (whole_row).*, copies as _daybook_copies
from (select image::image_as_text as whole_row, copies from {difference} offset 0) as images
