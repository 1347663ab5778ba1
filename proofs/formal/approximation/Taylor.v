(** Taylor's bound: near a point G of the cube, a function of C^(s, lambda) norm at most M is
    within M (D h)^(s + lambda) of a polynomial of degree s with coefficients at most M. Here
    D = d n, and no entry of X - G exceeds h.

    A monomial is written as a word, the list of its variables. So the order of differentiation
    never has to be changed.

    Stated in statements/extensions/TaylorBound.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts UnitSlopes.
From Lemmaformer Require Export TaylorBound.
Import ListNotations.
Open Scope R_scope.

(** * Flat indices *)

Lemma flat_index n X i j : (j < n)%nat -> flat n X (i * n + j)%nat = X i j.
Proof.
  intros Hj. unfold flat. rewrite Nat.div_add_l, Nat.div_small, Nat.add_0_r by lia.
  now rewrite Nat.add_comm, Nat.mod_add, Nat.mod_small by lia.
Qed.

Lemma flat_range d n k : (k < d * n)%nat -> (k / n < d /\ k mod n < n)%nat.
Proof. split; [apply Nat.div_lt_upper_bound | apply Nat.mod_upper_bound]; nia. Qed.

Lemma flat_in_cube d n X k : in_cube d n X -> (k < d * n)%nat -> 0 <= flat n X k <= 1.
Proof. intros HX Hk. destruct (flat_range d n k Hk). now apply HX. Qed.

Lemma Sum_flat d n (A : mat) : Sum d (fun i => Sum n (A i)) = Sum (d * n) (flat n A).
Proof.
  rewrite Sum_groups. apply Sum_ext. intros i _. apply Sum_ext. intros. now rewrite flat_index.
Qed.

Lemma distance_le d n X Y h : 0 <= h ->
  (forall k, (k < d * n)%nat -> Rabs (flat n X k - flat n Y k) <= h) ->
  distance d n X Y <= INR (d * n) * h.
Proof.
  intros Hh H. pose proof (pos_INR (d * n)).
  rewrite <- (sqrt_square (INR (d * n) * h)) by nra. apply sqrt_le_1_alt.
  rewrite (Sum_flat d n (fun i j => (X i j - Y i j) ^ 2)).
  apply Rle_trans with (INR (d * n) * (h * h)).
  - apply Sum_le_const. intros k Hk. apply H, Rabs_le_iff in Hk. unfold flat in *. nra.
  - assert (INR (d * n) <= INR (d * n) * INR (d * n)) by (rewrite <- mult_INR; apply le_INR; nia).
    nra.
Qed.

(** * Polynomials in words *)

Lemma words_spec D s w : In w (words D s) -> (length w <= s)%nat /\ Forall (fun k => k < D)%nat w.
Proof.
  revert w. induction s as [|s IH]; intros w [<-|H]; simpl; auto with arith; [easy|].
  apply in_flat_map in H as (k & Hk & H). apply in_map_iff in H as (v & <- & H).
  apply in_seq in Hk. destruct (IH v H). split; [simpl; lia | constructor; [lia | easy]].
Qed.

Lemma word_value_scale w t h h' :
  (forall k, h' k = t * h k) -> word_value w h' = t ^ length w * word_value w h.
Proof. intros H. induction w; simpl; [|rewrite IHw, H]; ring. Qed.

Lemma Sum_over_words D s a :
  Sum_over (words D (S s)) a = a [] + Sum D (fun k => Sum_over (words D s) (fun w => a (k :: w))).
Proof.
  simpl. f_equal. rewrite <- Sum_over_seq. induction (seq 0 D) as [|k l IH]; simpl; [easy|].
  now rewrite Sum_over_app, Sum_over_map, IH.
Qed.

(** The polynomial at t h, as a function of t, and its derivative. *)
Lemma ray_derivative (l : list (list nat)) (a : list nat -> R) t :
  derivable_pt_lim (fun t => Sum_over l (fun w => a w * t ^ length w)) t
                   (Sum_over l (fun w => a w * (INR (length w) * t ^ pred (length w)))).
Proof.
  induction l as [|w l IH]; simpl; [apply derivable_pt_lim_const|].
  apply derivable_pt_lim_plus; [|easy]. apply derivable_pt_lim_scal, derivable_pt_lim_pow.
Qed.

(** * Along the segment from G to X *)

Section Segment.
  Variables (d n : nat) (G X : mat) (h : R).
  Hypotheses (HG : in_cube d n G) (HX : in_cube d n X) (Hh : 0 < h).
  Let step k := flat n X k - flat n G k.
  Hypothesis Hstep : forall k, (k < d * n)%nat -> Rabs (step k) <= h.

  (** It ends at X itself, and not at a matrix that merely has the same entries. *)
  Definition segment (t : R) : mat :=
    if Req_EM_T t 0 then G else if Req_EM_T t 1 then X
    else fun i j => G i j + t * (X i j - G i j).

  Lemma segment_entry t i j : segment t i j = G i j + t * (X i j - G i j).
  Proof. unfold segment. repeat destruct Req_EM_T; subst; ring. Qed.

  Lemma segment_ends : segment 0 = G /\ segment 1 = X.
  Proof. unfold segment. repeat destruct Req_EM_T; auto; lra. Qed.

  Lemma segment_in_cube t : 0 <= t <= 1 -> in_cube d n (segment t).
  Proof.
    intros Ht i j Hi Hj. rewrite segment_entry.
    pose proof (HG i j Hi Hj). pose proof (HX i j Hi Hj). nra.
  Qed.

  Lemma segment_step t k : flat n (segment t) k - flat n G k = t * step k.
  Proof. unfold step, flat. rewrite segment_entry. ring. Qed.

  Lemma segment_slope g g' t : (1 <= d * n)%nat -> has_gradient d n g g' -> 0 <= t <= 1 ->
    has_slope (fun t => g (segment t)) t
              (Sum (d * n) (fun k => step k * g' (k / n)%nat (k mod n)%nat (segment t))).
  Proof.
    intros HD Hg Ht e He. set (L := INR (d * n) * h).
    assert (HL : 0 < L) by (apply INR_ge_1 in HD; unfold L; nra).
    destruct (Hg _ (segment_in_cube t Ht) (e / L)) as (r & Hr & Near);
      [now apply Rdiv_lt_0_compat|].
    exists (r / L). split; [now apply Rdiv_lt_0_compat|]. intros u Hu Hur.
    assert (Hdist : distance d n (segment u) (segment t) <= L * Rabs (u - t)).
    { unfold L. rewrite Rmult_assoc. apply distance_le; [pose proof (Rabs_pos (u - t)); nra|].
      intros k Hk. replace (_ - _) with (step k * (u - t))
        by (unfold step, flat; rewrite !segment_entry; ring).
      apply Rabs_mult_le; auto; lra. }
    assert (Er : r / L * L = r) by (field; lra). assert (Ee : e / L * L = e) by (field; lra).
    specialize (Near _ (segment_in_cube u Hu) ltac:(nra)).
    eapply Rle_trans; [right | eapply Rle_trans; [exact Near|]].
    - do 2 f_equal. rewrite <- Sum_scale_right, Sum_flat. apply Sum_ext. intros k _.
      unfold step, flat. rewrite !segment_entry. ring.
    - rewrite <- Ee at 2. rewrite Rmult_assoc. apply Rmult_le_compat_l; [nra | easy].
  Qed.
End Segment.

(** * The induction on s *)

Section Induction.
  Variables (d n : nat) (lambda M : R) (G : mat).
  Hypotheses (HD : (1 <= d * n)%nat) (Hlambda : 0 < lambda) (HG : in_cube d n G).

  Lemma taylor_constant g : holder d n 0 lambda M g -> taylor_at d n 0 lambda M g G (fun _ => g G).
  Proof.
    intros [Bounded Close]. split; [auto|]. intros X h HX Hh Near.
    unfold word_polynomial. simpl. rewrite Rplus_0_l, Rplus_0_r, Rmult_1_r.
    eapply Rle_trans; [now apply Close|]. apply Rmult_le_compat_l.
    - eapply Rle_trans; [apply Rabs_pos | now apply (Bounded G)].
    - apply power_le_base, distance_le; auto; lra.
  Qed.

  (** The coefficients of g, from its value at G and the coefficients c' of its derivatives. *)
  Definition integrate (value : R) (c' : nat -> list nat -> R) (w : list nat) : R :=
    match w with
    | [] => value
    | k :: v => if (k <? d * n)%nat then c' k v / INR (S (length v)) else value
    end.

  Lemma integrate_bound value c' : Rabs value <= M ->
    (forall k v, (k < d * n)%nat -> Rabs (c' k v) <= M) ->
    forall w, Rabs (integrate value c' w) <= M.
  Proof.
    intros Hvalue H [|k v]; cbn [integrate]; [easy|]. destruct (Nat.ltb_spec k (d * n)); [|easy].
    rewrite <- (Rmult_1_r M). apply Rabs_mult_le; auto.
    pose proof (inverse_in_unit _ (INR_ge_1 (S (length v)) ltac:(lia))). apply Rabs_le; lra.
  Qed.

  Lemma integrate_slope s value c' step step' t : (forall k, step' k = t * step k) ->
    has_slope
      (fun t => Sum_over (words (d * n) (S s))
                  (fun w => integrate value c' w * word_value w step * t ^ length w)) t
      (Sum (d * n) (fun k => step k * word_polynomial (d * n) s (c' k) step')).
  Proof.
    intros Hstep. apply derivative_has_slope.
    replace (Sum _ _) with (Sum_over (words (d * n) (S s)) (fun w =>
      integrate value c' w * word_value w step * (INR (length w) * t ^ pred (length w))));
      [apply (ray_derivative _ (fun w => integrate value c' w * word_value w step))|].
    rewrite Sum_over_words. cbn [length]. change (INR 0) with 0.
    rewrite Rmult_0_l, Rmult_0_r, Rplus_0_l.
    apply Sum_ext. intros k Hk. unfold word_polynomial. rewrite <- Sum_over_scale.
    apply Sum_over_ext. intros w _. cbn [integrate word_value pred].
    rewrite (proj2 (Nat.ltb_lt _ _) Hk), (word_value_scale w t step step' Hstep).
    field. now apply not_0_INR.
  Qed.

  (** The remainder's derivative along the segment is made of the derivatives' remainders. *)
  Lemma taylor_step s g g' c' : Rabs (g G) <= M -> has_gradient d n g g' ->
    (forall k, (k < d * n)%nat -> taylor_at d n s lambda M (g' (k / n) (k mod n))%nat G (c' k)) ->
    taylor_at d n (S s) lambda M g G (integrate (g G) c').
  Proof.
    intros Bounded Hg IH. split; [apply integrate_bound; auto; intros; now apply IH|].
    intros X h HX Hh Near. set (step k := flat n X k - flat n G k) in *.
    (* Follow the polynomial along the segment from G to X. It starts at g G, and ends at its
       value. *)
    set (ray t := Sum_over (words (d * n) (S s))
                    (fun w => integrate (g G) c' w * word_value w step * t ^ length w)).
    assert (Start : ray 0 = g G).
    { unfold ray. rewrite Sum_over_words, Sum_zero; [simpl; ring|]. intros k _.
      rewrite (Sum_over_ext _ _ (fun _ => 0)), Sum_over_const by (intros; simpl; ring). ring. }
    assert (End : ray 1 = word_polynomial (d * n) (S s) (integrate (g G) c') step).
    { apply Sum_over_ext. intros. rewrite pow1. ring. }
    (* So the remainder is the change of g - ray from 0 to 1, and its slope bounds that. *)
    destruct (segment_ends G X) as [At0 At1].
    replace (g X - _) with ((g (segment G X 1) - ray 1) - (g (segment G X 0) - ray 0))
      by (rewrite At0, At1, Start, End; ring).
    apply (mean_value_inequality (fun t => g (segment G X t) - ray t)). intros t Ht.
    eexists. split.
    { apply has_slope_minus; [now apply (segment_slope d n G X h HG HX Hh Near g g')|].
      apply integrate_slope, (segment_step n G X t). }
    (* The slope is a sum of d n steps of at most h, each times the remainder of a derivative. *)
    rewrite <- Sum_minus, S_INR, (Rplus_comm _ 1), Rplus_assoc, power_plus, power_one
      by (pose proof (pos_INR (d * n)); nra).
    set (remainder := M * power (INR (d * n) * h) (INR s + lambda)).
    apply Rle_trans with (INR (d * n) * (h * remainder));
      [apply Sum_abs_le | right; unfold remainder; ring].
    intros k Hk. rewrite <- Rmult_minus_distr_l. apply Rabs_mult_le; [now apply Near|].
    apply IH; auto using segment_in_cube. intros l Hl. rewrite segment_step, <- (Rmult_1_l h).
    apply Rabs_mult_le; [apply Rabs_le; lra | now apply Near].
  Qed.
End Induction.

Theorem taylor_bound_holds : taylor_bound.
Proof.
  intros d n s lambda M g G Hd Hn Hlambda Hg HG. assert (HD : (1 <= d * n)%nat) by nia.
  revert g Hg. induction s as [|s IH]; intros g Hg; [eexists; now apply taylor_constant|].
  destruct Hg as (Bounded & g' & Hg' & Derivatives).
  destruct (finite_choice (fun _ => 0) (d * n)
              (fun k => taylor_at d n s lambda M (g' (k / n) (k mod n))%nat G)) as [c' Hc'].
  { intros k Hk. destruct (flat_range d n k Hk). now apply IH, Derivatives. }
  eexists. apply (taylor_step d n lambda M G HD HG s g g' c'); auto.
Qed.
