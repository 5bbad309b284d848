// A small feed service: people, their friends and what they post.

feed.user#fee00101 id:long name:string city:string = feed.User;
feed.post#fee00102 id:long author_id:long text:string likes:int = feed.Post;

---functions---

// Users have ids from 1 to 1,000,000. For any other id, each function answers error -5001.
@read feed.getUser#fee00001 id:long = feed.User;

// The ids of a user's friends.
@read feed.getFriends#fee00002 user_id:long = Vector long;

// The newest posts of a user, at most `limit`.
@read feed.getPosts#fee00003 user_id:long limit:int = Vector feed.Post;

// The newest post of each of a user's friends, most liked first.
@read feed.getFeed#fee00004 user_id:long = Vector feed.Post;
