(** The layers of the single network of Lemma 7, and what they compute.

    Token k starts as a number g = h + k L with 0 <= h <= L - 1. Each stage averages g, adds a
    multiple of the mean to a tally, and lowers g by L with a ReLU, which wipes out one more
    token. So the tally is a linear function of the h, with a weight for each position, and a
    token learns its position by counting the stages that it survives. All attention is uniform.

    A token is (g, mean of g, tally, p, mean of p). The number p is only passed on. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables Attending Stages SoftMaximum.
Import ListNotations.
Open Scope R_scope.

(** Two heads without keys take the two means, and the third is idle. *)
Definition keyless (O V : list (list R)) : attention_head :=
  Head (matrix O) (matrix V) (matrix []) (matrix []).
Definition averaging : attention :=
  Attention 5 3 [keyless [[]; [1]] [[1]]; keyless [[]; []; []; []; [1]] [[0; 0; 0; 1]];
    keyless [] []].

(** Lower g by L. Add w times the mean of g to the tally, and 2 if the token survives. *)
Definition peeling_block (L w : R) : block :=
  Block [table 5 [[1]; [1]; [0; w; 1]; [0; - w; -1]; [0; 0; 0; 1]; [0; 0; 0; -1]] [- L; 1 - L];
         table 6 [[1]; [-2; 2; 1; -1]; [2; -2; -1; 1]; [0; 0; 0; 0; 1]; [0; 0; 0; 0; 0; 1]] []]
        (table 5 [[1]; []; [0; 1; -1]; [0; 0; 0; 1; -1]; []] []).

(** The last block completes the tally, and compares the mean of p with c + 1 and c + 2. *)
Definition comparing (w c : R) : affine :=
  table 5 [[0; w; 1]; [0; - w; -1]; [0; 0; 0; 0; 1]; [0; 0; 0; 0; 1]] [0; 0; - (c + 1); - (c + 2)].

Definition peeling (n : nat) (L : R) (w : vec) (c : R) (ending : block) :=
  repeated n averaging (fun l =>
    peeling_block L (w l)) (layer (comparing (w (n - 1)%nat) c) ending).

(** The mean of the first n entries, and the sum of those from the entry l on. *)
Definition mean_of (n : nat) (x : vec) : R := Sum n x / INR n.
Definition tails (n : nat) (x : vec) : vec :=
  fun l => Sum n (fun k => if (l <=? k)%nat then x k else 0).

(** The sum of g at stage l. *)
Definition remaining (n : nat) (L : R) (h : vec) : vec :=
  fun l => tails n (fun k => h k + (INR k - INR l) * L) l.

Lemma run_keyless n W V X i j :
  run_head n 5 3 (keyless W V) X i j =
    Sum 3 (fun s => matrix W i s * mean_of n (product 5 (matrix V) X s)).
Proof.
  rewrite <- (run_uniform_head n 5 3 (matrix W) (matrix V) (matrix []) X i j :
    _ = Sum 3 (fun s => _ * mean_of n _)).
  unfold keyless. do 2 f_equal. extensionality p. extensionality q. now destruct p, q.
Qed.

Lemma run_averaging n X (g a p : vec) k :
  (forall k, (k < n)%nat -> same_below 5 (column X k) (vector [g k; 0; a k; p k; 0])) ->
    (k < n)%nat ->
  same_below 5 (column (run_attention n averaging X) k) (vector [g k; mean_of n g; a k; p k;
    mean_of n p]).
Proof.
  intros HX Hk i Hi. unfold column, run_attention. cbn [averaging heads rows head_size Sum_over].
  rewrite !run_keyless, (HX k Hk i Hi : X i k = _). cbn [Sum].
  assert (Hg : mean_of n (product 5 (matrix [[1]]) X O) = mean_of n g).
  { unfold mean_of. f_equal. apply Sum_ext. intros l Hl.
    rewrite <- (HX l Hl O ltac:(lia) : _ = g l). run_network. ring. }
  assert (Hp : mean_of n (product 5 (matrix [[0; 0; 0; 1]]) X O) = mean_of n p).
  { unfold mean_of. f_equal. apply Sum_ext. intros l Hl.
    rewrite <- (HX l Hl 3%nat ltac:(lia) : _ = p l). run_network. ring. }
  rewrite Hg, Hp. revert i Hi. each_entry; cbn [matrix vector nth]; ring.
Qed.

Lemma eval_peeling_block L w g y a p m :
  same_below 5 (eval (peeling_block L w) (vector [g; y; a; p; m]))
    (vector [hinge (g - L); 0; a + w * y + 2 * (hinge (g - L + 1) - hinge (g - L)); p; 0]).
Proof.
  unfold peeling_block. change (Block [?A; ?B] ?C) with (layer A (Block [B] C)).
  rewrite eval_layer, (eval_ext 6 5 _ _ (vector [hinge (g - L); hinge (g - L + 1);
    hinge (a + w * y); hinge (- (a + w * y)); hinge p; hinge (- p)])); [|easy|].
  - pose proof (hinge_halves (a + w * y)) as E.
    assert (0 <= hinge (g - L) /\ 0 <= hinge p /\ 0 <= hinge (- p)) as nonneg
      by (repeat split; apply Rmax_r).
    revert E nonneg. generalize (hinge_halves p).
    generalize (hinge (g - L)) (hinge (g - L + 1)) (hinge (a + w * y)) (hinge (- (a + w * y)))
      (hinge p) (hinge (- p)). intros.
    each_entry; run_network; rewrite ?Rmult_0_l; try ring; name_hinges; lra.
  - each_entry; run_network; f_equal; ring.
Qed.

Section Running.
  Variables (n : nat) (L : R) (w h p : vec).
  Hypothesis range : forall k, (k < n)%nat -> 0 <= h k <= L - 1.

  (** g and the tally of token k at stage l. *)
  Let g (l k : nat) : R := if (l <=? k)%nat then h k + (INR k - INR l) * L else 0.
  Let tally (l : nat) : R := Sum l (fun j => w j * mean_of n (g j)).
  Let stream (l : nat) (X : mat) : Prop := forall k, (k < n)%nat ->
    same_below 5 (column X k) (vector [g l k; 0; tally l + 2 * INR (Nat.min k l); p k; 0]).

  Lemma lowered l k : (k < n)%nat -> hinge (g l k - L) = g (S l) k /\
    hinge (g l k - L + 1) - hinge (g l k - L) = INR (Nat.min k (S l)) - INR (Nat.min k l).
  Proof.
    intros Hk%range. unfold g. destruct (Nat.lt_total l k) as [H | [-> | H]]; index_cases.
    - rewrite !Nat.min_r by lia. apply le_INR in H. rewrite S_INR in *.
      assert (L <= (INR k - INR l) * L) by nra. name_hinges. lra.
    - rewrite !Nat.min_l by lia. name_hinges. lra.
    - rewrite !Nat.min_l by lia. name_hinges. lra.
  Qed.

  Lemma run_peeling_stage l X :
    stream l X -> stream (S l) (run_block (peeling_block L (w l)) (run_attention n averaging X)).
  Proof.
    intros HX k Hk i Hi. unfold column at 1. rewrite run_block_eval.
    rewrite (eval_ext 5 5 (peeling_block L (w l)) _ _ ltac:(easy)
      (run_averaging n X _ _ _ k HX Hk)).
    rewrite eval_peeling_block by easy. destruct (lowered l k Hk) as [E ->]. rewrite E.
    do 4 f_equal. unfold tally. cbn [Sum]. ring.
  Qed.

  Theorem run_peeling c ending X k : maps 4 1 ending -> (k < n)%nat ->
    (forall k, (k < n)%nat -> same_below 5 (column X k) (vector [h k + INR k * L; 0; 0; p k; 0])) ->
    let a := Sum n (fun l => w l * (remaining n L h l / INR n)) + 2 * INR k in
    run_stages n (peeling n L w c ending) X O k =
    value ending [hinge a; hinge (- a); hinge (mean_of n p - c - 1); hinge (mean_of n p - c - 2)].
  Proof.
    intros fits Hk HX a. unfold peeling.
    edestruct run_repeated with (I := stream) (X := X) (middle := fun l => peeling_block L (w l))
      as (Y & HY & ->); [|apply run_peeling_stage|].
    { intros j Hj i Hi. rewrite HX, Nat.min_0_r by easy. unfold g, tally. simpl Nat.leb.
      cbn [INR Sum].
      revert i Hi. each_entry; cbn [vector nth]; ring. }
    rewrite run_block_eval,
      (eval_ext 5 1 _ _ _ (proj2 (maps_layer _ _ (comparing _ c) _) (conj eq_refl fits))
                               (run_averaging n Y _ _ _ k HY Hk)).
    unfold value. rewrite eval_layer. erewrite (eval_ext _ _ _ _ _ fits); [easy|].
    replace a with (tally (S (n - 1)) + 2 * INR k) by now replace (S (n - 1)) with n by lia.
    rewrite Nat.min_l by lia. change (tally (S (n - 1))) with
      (tally (n - 1) + w (n - 1)%nat * mean_of n (g (n - 1))).
    generalize (tally (n - 1)) (mean_of n) (g (n - 1)) (n - 1)%nat (INR k). intros.
    each_entry; run_network; f_equal; ring.
  Qed.
End Running.

(** * Sizes and weights *)

Lemma peeling_size d n W B first L w c ending : (1 <= n)%nat ->
  maps d 5 first /\ sized first (2, Nat.max d 5)%nat ->
  forall last, maps 4 1 ending -> depth ending = 2%nat -> (width ending <= last)%nat ->
  has_size d 5 n (2, Nat.max d 5)%nat (3, 3)%nat (3, 11)%nat (3, Nat.max 5 last)%nat
    (Transformer n d d W B first (peeling n L w c ending)).
Proof.
  intros Hn Hfirst last fits shallow narrow. apply (repeated_size _ _ _ _ _ _ averaging); trivial.
  - intros l. cbv. lia.
  - split; [now apply maps_layer|]. split; [now rewrite depth_layer, shallow|].
    rewrite width_layer. cbn - [Nat.max width]. lia.
Qed.

Lemma peeling_weights d n W B first L w c ending b t : (1 <= n)%nat -> 1 <= t ->
  0 <= L <= b -> Rabs c + 2 <= b -> vec_le n w b -> block_le first b -> block_le ending b ->
  weights_within (Transformer n d d W B first (peeling n L w c ending)) b t.
Proof.
  intros Hn Ht HL Hc Hw Hfirst Hend. assert (2 - b <= c <= b - 2) by (split_Rabs; lra).
  apply repeated_weights; [easy | | |].
  - intros l Hl. pose proof (proj1 (Rabs_le_iff _ _) (Hw l ltac:(lia))).
    apply block_le_maps. repeat apply Forall_cons; try bound_table. easy.
  - pose proof (proj1 (Rabs_le_iff _ _) (Hw (n - 1)%nat ltac:(lia))).
    apply block_le_layer. split; [bound_table | easy].
  - apply bounded_by_flat_map. repeat apply Forall_cons; try apply Forall_nil.
    all: apply written_head_le; repeat (apply Forall_cons || apply Forall_nil); lra.
Qed.

(** * Sums of tails *)

Lemma tails_le n x b l : 0 <= b -> (forall k, (l <= k < n)%nat -> Rabs (x k) <= b) ->
  Rabs (tails n x l) <= INR n * b.
Proof.
  intros Hb H. apply Sum_abs_le. intros k Hk. index_cases; [apply H; lia | now rewrite Rabs_R0].
Qed.

Lemma remaining_minus n L h h' x l : (forall k, (k < n)%nat -> x k = h k - h' k) ->
  remaining n L h l - remaining n L h' l = tails n x l.
Proof.
  intros H. unfold remaining, tails. rewrite <- Sum_minus. apply Sum_ext. intros k ->%H.
  index_cases; ring.
Qed.

(** If each entry is 0 or at least 2 in size, the last one that is not 0 shows in a tail. *)
Lemma tails_tell n x : (forall k, (k < n)%nat -> Rabs (x k) < 2 -> x k = 0) ->
  (forall l, (l < n)%nat -> Rabs (tails n x l) < 2) -> forall k, (k < n)%nat -> x k = 0.
Proof.
  induction n as [|n IH]; intros gap small k Hk; [lia|].
  assert (last : x n = 0).
  { apply gap; [lia|]. specialize (small n ltac:(lia)). unfold tails in small. cbn [Sum] in small.
    rewrite Sum_zero, Nat.leb_refl, Rplus_0_l in small; [easy|]. intros. now index_cases. }
  destruct (Nat.eq_dec k n) as [->|]; [easy|]. apply IH; [auto | | lia].
  intros l Hl. specialize (small l ltac:(lia)). unfold tails in small. cbn [Sum] in small.
  rewrite last in small. destruct (l <=? n)%nat; now rewrite Rplus_0_r in small.
Qed.
