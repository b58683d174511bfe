-- The oldest publication that a route is owed. Nothing, if another task is sending to that route right now.
with sent as (

    select publication_id from daybook.deliveries where route = {route} for update skip locked

)

select * from daybook.publications
where publication_id > (select publication_id from sent) and cardinality(tables) > 0
order by publication_id
limit 1
