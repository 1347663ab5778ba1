(** Steps 6 and 7 of Proposition 1: the network's error on the cells, and its size on the strips. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Digits Taylor Staircase Flattening.
From Lemmaformer Require Import Narrow Evaluation Locator Corners Coefficients Assembly.
From Lemmaformer Require Export Proposition1.
Import ListNotations.
Open Scope R_scope.

Set Bullet Behavior "Strict Subproofs".

Section Grid.
  Variables (d n K : nat) (delta : R) (X : mat).
  Hypotheses (HK : (1 <= K)%nat) (Hdelta : 0 < delta <= 1) (HX : in_cube d n X).

  (** Even on a strip, X - G is short, and G lies in the cube. *)
  Lemma offset_range i j : (i < d)%nat -> (j < n)%nat ->
    0 <= offset K delta X i j <= / INR K /\ 0 <= corner_of K delta X i j.
  Proof.
    intros Hi Hj. split; [apply stairs_below | apply stairs_range]; trivial.
    rewrite minus_INR by easy. apply INR_ge_1 in HK.
    replace (_ / _) with 1 by (simpl; field; lra). now apply HX.
  Qed.

  Lemma halves_in_cube : in_cube d n (offset K delta X) /\ in_cube d n (corner_of K delta X).
  Proof.
    pose proof (inverse_in_unit _ (INR_ge_1 K HK)).
    split; intros i j Hi Hj; pose proof (offset_range i j Hi Hj); pose proof (HX i j Hi Hj).
    all: unfold offset in *; lra.
  Qed.

  Lemma cell_has_corner : on_cells d n K delta X ->
    exists m, (m < K ^ (d * n))%nat /\ is_corner d n K m (corner_of K delta X).
  Proof.
    intros Cells.
    destruct (finite_choice O (d * n) (fun t k =>
      (k < K)%nat /\ flat n (corner_of K delta X) t = INR k / INR K))
      as [k Hk].
    { intros t [Hi Hj]%flat_range. destruct (Cells _ _ Hi Hj) as (k & Hk & Low & High).
      exists k. split; [easy|]. unfold flat, corner_of. destruct (Nat.eq_dec (S k) K) as [E|E].
      - replace (K - 1)%nat with k by lia. now apply stairs_top.
      - apply stairs_flat; trivial; [lia | tauto]. }
    exists (number K (d * n) k). split; [apply number_bound, Hk|]. intros i j Hi Hj. unfold corner.
    rewrite <- (flat_index n _ i j Hj), digit_of_number by (apply Hk || nia). apply Hk. nia.
  Qed.
End Grid.

Lemma Sum_over_nth {A} (l : list A) (default : A) a :
  Sum_over l a = Sum (length l) (fun i => a (nth i l default)).
Proof. induction l as [|x l IH]; [easy|]. cbn [length Sum_over]. now rewrite Sum_shift, IH. Qed.

Lemma word_value_ext D w h h' :
  (forall k, In k w -> (k < D)%nat) -> same_below D h h' -> word_value w h = word_value w h'.
Proof. intros Letters Same. induction w; simpl in *; [easy|]. rewrite Same, IHw; auto. Qed.

(** Output p k + i of the lookup is the coefficient of the word i in the entry (p, q) of f. *)
Definition taylor_table (d n s K : nat) (lambda M : R) (f : mat -> mat)
    (table : nat -> nat -> vec) : Prop :=
  let k := terms (d * n) s in
  forall m q p, (m < K ^ (d * n))%nat -> (q < n)%nat -> (p < d)%nat ->
  exists c, taylor_at d n s lambda M (fun X => f X p q) (corner n K m) c /\
    forall i, (i < k)%nat -> table m q (p * k + i)%nat = c (word (d * n) s i).

Lemma taylor_table_exists d n s K lambda M f :
  (1 <= d)%nat -> (1 <= n)%nat -> (1 <= K)%nat -> 0 < lambda ->
  holder_ball d n s lambda M f -> exists table, taylor_table d n s K lambda M f table.
Proof.
  intros Hd Hn HK Hlambda Hf. set (k := terms (d * n) s).
  destruct (finite_choice (fun _ _ _ => 0) (K ^ (d * n)) (fun m c => forall q, (q < n)%nat ->
    forall p, (p < d)%nat -> taylor_at d n s lambda M (fun X => f X p q) (corner n K m) (c q p)))
    as [c Hc].
  { intros m _.
    apply (finite_choice (fun _ _ => 0) n (fun q c =>
      forall p, _ -> taylor_at _ _ _ _ _ _ _ (c p))).
    intros q Hq. apply (finite_choice (fun _ => 0) d (fun p => taylor_at _ _ _ _ _ _ _)).
    intros p Hp. apply taylor_bound_holds; auto using corner_in_cube. }
  exists (fun m q o => c m q (o / k)%nat (word (d * n) s (o mod k))). intros m q p Hm Hq Hp.
  exists (c m q p). split; [auto|]. fold k. intros i Hi.
  exact (flat_index k (fun p i => c m q p (word (d * n) s i)) p i Hi).
Qed.

Lemma taylor_table_le d n s K lambda M f table : taylor_table d n s K lambda M f table ->
  forall m q, (m < K ^ (d * n))%nat -> (q < n)%nat -> vec_le (d * terms (d * n) s) (table m q) M.
Proof.
  intros Table m q Hm Hq o [Hp Hi]%flat_range.
  destruct (Table m q _ Hm Hq Hp) as (c & [Bounded _] & Listed).
  rewrite (Nat.div_mod o (terms (d * n) s)), (Nat.mul_comm (terms _ _)), Listed by lia.
  apply Bounded.
Qed.

Section Accuracy.
  Variables (d n s K W : nat) (lambda M delta b t reach c eta : R) (f : mat -> mat).
  Variables (table : nat -> nat -> vec) (U : trunk) (lookup last : block).
  Let D := (d * n)%nat.
  Let k := terms D s.
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (HK : (1 <= K)%nat) (Hdelta : 0 < delta <= 1).
  Hypothesis Lookup : looks_up d n K (d * k) table b t reach U lookup.
  Hypothesis Last : evaluates D s d W M c eta b lookup last.
  Let T := approximator d n K delta U last.

  Variables (X : mat) (p q : nat).
  Hypotheses (HX : in_cube d n X) (Hp : (p < d)%nat) (Hq : (q < n)%nat).

  (** The output is nearly the polynomial in X - G whose coefficients were looked up at G. *)
  Lemma output_is_polynomial :
    near_polynomial D s M c (c * eta)
      (skip (p * k) (eval lookup (digits_of n U (corner_of K delta X) q)))
      (flat n (offset K delta X)) (run T X p q).
  Proof.
    destruct (halves_in_cube d n K delta X) as [Offset _]; trivial. destruct Lookup as [Trunk Maps].
    edestruct (run_approximator d n K delta b t U last) with (X := X) (q := q)
      as (x & Run & Upper & Lower); trivial.
    unfold T. rewrite Run, <- (eval_ext _ _ _ _ _ Maps Lower). apply Last; trivial.
    intros i. now apply flat_in_cube.
  Qed.

  Theorem approximator_magnitude : 1 <= reach -> Rabs (run T X p q) <= c * reach.
  Proof.
    intros Hreach. apply output_is_polynomial; [easy|]. intros i Hi.
    apply (lookup_reach _ _ _ _ _ _ _ _ _ _ Lookup);
      [now apply halves_in_cube | easy | fold k in Hi; nia].
  Qed.

  Theorem approximator_error : taylor_table d n s K lambda M f table -> on_cells d n K delta X ->
    Rabs (run T X p q - f X p q) <= c * eta + M * power (INR D * / INR K) (INR s + lambda).
  Proof.
    (* X lies in the cell of a corner m, so the network's offset is X less that corner. *)
    intros Table Cells. destruct (cell_has_corner d n K delta X) as (m & Hm & Corner); trivial.
    destruct (Table m q p Hm Hq Hp) as (a & [Bounded Remainder] & Listed).
    fold D k in Listed, Remainder.
    assert (Offset :
      same_below D (fun i => flat n X i - flat n (corner n K m) i) (flat n (offset K delta X))).
    { intros i []%flat_range. unfold flat, offset. now rewrite Corner. }
    (* The output is near a polynomial in the offset, whose coefficients the lookup has exactly. *)
    destruct output_is_polynomial as [Close _]. set (z := skip _ _) in Close.
    assert (Exact : forall i, (i < k)%nat -> z i = a (word D s i)).
    { intros i Hi. unfold z, skip. rewrite (lookup_exact _ _ _ _ _ _ _ _ _ _ Lookup _ m); auto. }
    (* That is Taylor's polynomial, which is near f because the offset is at most 1/K. *)
    specialize (Remainder X (/ INR K) HX). unfold word_polynomial in Remainder.
    rewrite (Sum_over_nth _ []),
      (Sum_ext _ _ (fun i => z i * word_value (word D s i) (flat n (offset K delta X))))
      in Remainder.
    2: { intros i Hi. rewrite Exact by easy. f_equal.
         now apply (word_value_ext D), Offset; apply word_letters. }
    lapply Close; [|intros i Hi; now rewrite Exact]. lapply Remainder; [intros Near; lapply Near|].
    - unfold terms. rewrite !Rabs_le_iff. lra.
    - intros i Hi. rewrite (Offset i Hi). apply flat_range in Hi as [Hi Hj].
      destruct (offset_range d n K delta X HK Hdelta HX _ _ Hi Hj). apply Rabs_le. unfold flat. lra.
    - now apply inverse_in_unit, INR_ge_1.
  Qed.
End Accuracy.
